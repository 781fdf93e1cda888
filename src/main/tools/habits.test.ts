import { expect, test } from 'vitest'
import { nearestPaths } from '../code/near-names.ts'
import { argumentsOf, fitTo, propertiesOf } from './arguments.ts'
import { inOwnTerms } from './habits.ts'
import { editTools, toolFor, toolsFor } from './tools.ts'

const offered = toolsFor({ editing: editTools(true), configured: [], keepNote: null, planning: null, children: null })
const callOf = (name, args) => ({ name, input: typeof args === 'string' ? args : JSON.stringify(args) })

function understood(call) {
  const { name, parameters, takesText } = toolFor(call, offered).spec
  const given = argumentsOf(call, parameters, takesText)
  return [name, fitTo(parameters, inOwnTerms(name, Object.keys(propertiesOf(parameters)), call.name, given)).fitted]
}

const edit = { file_path: 'a', old_string: '1', new_string: 'true' }

test.each([
  ['read_file', { path: 'a', start_line: '2', end_line: '' }, 'read_file', { path: 'a', start_line: 2 }],
  ['Read', { file_path: 'a', offset: 3, limit: '2' }, 'read_file', { path: 'a', start_line: 3, end_line: 4 }],
  ['functions.read_file<|channel|>x', { arguments: '{"path":"a"}' }, 'read_file', { path: 'a' }],
  [
    'edit',
    { path: 'a', oldString: '1', newString: 'true', replaceAll: 'False' },
    'edit_file',
    { ...edit, replace_all: false },
  ],
  ['str_replace_editor', { command: 'str_replace', path: 'a', old_str: '1', new_str: 'true' }, 'edit_file', edit],
  [
    'str_replace_editor',
    { command: 'view', path: 'a', view_range: [2, -1] },
    'read_file',
    { path: 'a', start_line: 2 },
  ],
  ['Write', '{"path": "a", "content": "1\n2"}', 'write_file', { file_path: 'a', content: '1\n2' }],
  ['apply_patch', '*** Begin Patch', 'apply_patch', { input: '*** Begin Patch' }],
  ['shell', { command: ['bash', '-lc', 'a | b'], cwd: 'c' }, 'exec_command', { cmd: 'a | b', workdir: 'c' }],
  ['shell', { command: ['echo', 'a; b'] }, 'exec_command', { cmd: "echo 'a; b'" }],
  ['Bash', { command: 'a', timeout: 30 }, 'exec_command', { cmd: 'a', timeout_ms: 30_000, yield_time_ms: 30_000 }],
  ['Bash', { command: 'a', run_in_background: true }, 'exec_command', { cmd: 'a', yield_time_ms: 1000 }],
  ['exec_command', { cmd: 'a', command: 'b' }, 'exec_command', { cmd: 'a', command: 'b' }],
  ['Bash', { command: 'a', timeout: 1800 }, 'exec_command', { cmd: 'a', timeout_ms: 1_800_000, yield_time_ms: 1800 }],
  ['Glob', { pattern: '*.ts' }, 'search', { glob: '*.ts' }],
  ['Grep', { pattern: 'A', '-i': true, include: '*.ts' }, 'search', { pattern: '(?i)A', glob: '*.ts' }],
  [
    'TodoWrite',
    { todos: [{ content: 'a', status: 'In-Progress' }] },
    'update_plan',
    { plan: [{ step: 'a', status: 'in_progress' }] },
  ],
  ['ask_user', { question: '1', choices: '["a"]' }, 'ask_user', { question: '1', choices: ['a'] }],
])('%s %j is understood', (name, args, tool, meant) => {
  expect(understood(callOf(name, args))).toEqual([tool, meant])
})

test('data for an MCP tool stays as it is, unless its schema wants another type', () => {
  const properties = { id: { type: ['string', 'integer'] }, big: { type: 'integer' }, doc: { properties: {} } }
  const given = { id: '7', big: '12345678901234567890', doc: { a: null } }
  expect(fitTo({ properties }, given)).toEqual({ fitted: given, unknown: ['doc.a'] })
  expect(fitTo({ properties: { sort: { enum: ['name'] } } }, { sort: '-name' }).fitted).toEqual({ sort: '-name' })
})

test.each([
  ['src/utlis.ts', ['src/utils.ts', 'test/utils.ts']],
  ['utils.ts', ['src/utils.ts', 'test/utils.ts']],
  ['src/App.js', ['src/App.tsx']],
  ['src/pAp.tsx', ['src/App.tsx']],
  ['readme.md', ['README.md']],
  ['nothing.py', []],
])('the paths nearest to %s are %j', (wanted, near) => {
  expect(nearestPaths(wanted, ['README.md', 'test/utils.ts', 'src/utils.ts', 'src/App.tsx'])).toEqual(near)
})
