import { configFile } from '../config/config-file.ts'
import { WarrantHome } from '../config/warrant-home.ts'
import { withClient } from './client.ts'

export async function doctor(): Promise<number> {
  const { sandbox, defaultModel, configProblem } = await withClient({}, (client) => client.call('headless/setup', {}))
  const model = defaultModel
    ? `${defaultModel.model} from ${defaultModel.provider}`
    : 'none connected, or its key is not in the environment'
  const warrantHome = new WarrantHome(process.env)
  const lines = [
    `Node     ${process.version}`,
    `Data     ${warrantHome.root}`,
    `Settings ${configFile(warrantHome)}`,
    configProblem ? `Config   ${configProblem}` : `Model    ${model}`,
    ...(sandbox.state === 'on'
      ? [`Sandbox  on: ${sandbox.backend}`]
      : [`Sandbox  off. ${sandbox.cause}`, `Fix      ${sandbox.fix}`]),
  ]
  console.log(lines.join('\n'))
  return sandbox.state === 'on' && !configProblem ? 0 : 1
}
