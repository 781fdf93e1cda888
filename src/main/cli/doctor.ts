import { withEngine } from './headless.ts'

export function doctor(): Promise<number> {
  return withEngine(false, {}, async ({ sandbox, connections, home }) => {
    const status = await sandbox.status()
    const { defaultModel, configProblem } = connections.status()
    const model = defaultModel
      ? `${defaultModel.model} from ${defaultModel.provider}`
      : 'none connected, or its key is not in the environment'
    const lines = [
      `Node     ${process.version}`,
      `Data     ${home.root}`,
      configProblem ? `Config   ${configProblem}` : `Model    ${model}`,
      ...(status.state === 'on'
        ? [`Sandbox  on: ${status.backend}`]
        : [`Sandbox  off. ${status.cause}`, `Fix      ${status.fix}`]),
    ]
    console.log(lines.join('\n'))
    return status.state === 'on' && !configProblem ? 0 : 1
  })
}
