import { expect, test } from 'vitest'
import { scratch } from '../../../test/scratch.ts'
import { WarrantHome } from '../config/warrant-home.ts'
import { previewImport } from './importing.ts'
import { expand } from './table.ts'
import { tableFromJson } from './json-entry.ts'

const JSON_TEXT =
  '{\n  "mcpServers": {\n    "docs": { "command": "npx", "args": ["café"], "env": { "PORT": "3000" } }\n  }\n}\n'
const TOML_TEXT =
  '[mcp_servers.docs]\ncommand = "npx"\nargs = ["café"]\nenv = { PORT = "3000" }\ntool_timeout_sec = 20\n'

function previewer(kind, name) {
  const files = scratch()
  const project = { path: files.project }
  const options = {
    warrantHome: new WarrantHome(files.env),
    environment: files.env,
    permissions: { isGranted: () => true },
    store: { projects: { get: () => project } },
  }
  return async (content) => {
    files.write(name, content)
    return (await previewImport(options, { kind })).servers
  }
}

const savedForms = (text) => [
  `\ufeff${text}`,
  text.replaceAll('\n', '\r\n'),
  Buffer.from(`\ufeff${text}`, 'utf16le'),
  Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
  text.replace('"3000"', '3000').replace('= 20', '= "20"'),
]

test('a .mcp.json reads the same however it was saved, and a fault is named with its line', async () => {
  const preview = previewer('project', '.mcp.json')
  const clean = await preview(JSON_TEXT)
  expect(clean).toMatchObject([{ settings: { transport: { args: ['café'], env: [{ name: 'PORT', value: '3000' }] } } }])
  for (const form of [...savedForms(JSON_TEXT), `// A note.\n${JSON_TEXT.replace('} }', '}, },')}`])
    expect(await preview(form)).toEqual(clean)
  expect(await preview('')).toEqual([])

  await expect(preview(`\`\`\`json\n${JSON_TEXT}\`\`\``)).rejects.toThrow('.mcp.json, line 1: invalid symbol')
  await expect(preview(JSON_TEXT.replace('mcpServers', 'tools'))).rejects.toThrow(
    'line 1: expected an object "mcpServers"',
  )
  for (const fault of ['null', '"a\\u0000"'])
    expect(await preview(JSON_TEXT.replace('"3000"', fault))).toMatchObject([
      { settings: null, problem: expect.stringContaining('line 3: docs: env.PORT') },
    ])
})

test('a .mcp.json is read as other programs write it, or else the cause is named', async () => {
  const preview = previewer('project', '.mcp.json')
  const transportOf = async (entry) => {
    const [{ settings, problem }] = await preview(JSON.stringify({ servers: { _note: 'Ours', a: entry } }))
    return problem ?? settings.transport
  }
  expect(await preview(JSON.stringify(JSON.parse(JSON_TEXT).mcpServers))).toEqual(await preview(JSON_TEXT))
  const args = ['${workspaceFolder}/a.js', '${env:A}']
  expect(await transportOf({ command: 'x', args, env: null })).toMatchObject({ args: ['./a.js', '${A}'] })
  expect(await transportOf({ command: 'x', args, cwd: '${CLAUDE_PROJECT_DIR}/b' })).toMatchObject({
    args: ['../a.js', '${A}'],
  })
  expect(await transportOf({ type: 'streamableHttp', serverUrl: 'https://a.test' })).toMatchObject({ kind: 'http' })
  const narrowed = { command: 'x', tools: ['a'], disabledTools: [], excludeTools: ['b'] }
  expect(tableFromJson(narrowed, '/p')).toMatchObject({ enabled_tools: ['a'], disabled_tools: ['b'] })
  expect(await transportOf({ url: '' })).toContain('line 1: a: its url is empty')
  expect(await transportOf({ command: 'x', args: ['${input:key}'] })).toContain('${input:key} is a value that another')
})

test('Codex’s config.toml reads the same however it was saved, and a fault is named', async () => {
  const preview = previewer('codex', '~/.codex/config.toml')
  const clean = await preview(TOML_TEXT)
  expect(clean).toMatchObject([{ settings: { toolTimeoutSec: 20, transport: { args: ['café'] } } }])
  for (const form of savedForms(TOML_TEXT)) expect(await preview(form)).toEqual(clean)
  await expect(preview(TOML_TEXT.replace('args =', 'args =\u00a0'))).rejects.toThrow('config.toml, line 3')
  expect(await preview(TOML_TEXT.replace('command = "npx"', ''))).toMatchObject([
    { problem: expect.stringContaining('line 1: [mcp_servers.docs]: it needs either a command or a url') },
  ])
})

test('variables are put in once, with their defaults, and only where the table asks for it', () => {
  const args = ['${SET}', '${EMPTY:-a}', '${UNSET:-}', '${UNSET}', '$SET']
  const environment = { SET: '$& ${EMPTY}', EMPTY: '' }
  expect(expand({ args, expand_variables: true }, environment)).toMatchObject({
    expanded: { args: ['$& ${EMPTY}', 'a', '', '${UNSET}', '$SET'] },
    missing: ['UNSET'],
  })
  expect(expand({ args }, environment).expanded.args).toEqual(args)
})
