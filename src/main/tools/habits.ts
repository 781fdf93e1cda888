import { isObject } from '../../shared/json.ts'
import { quoteWords } from '../shell/words.ts'

// Models are trained on other agents' tools, and call Warrant's by those names. Only what is certain is listed.

export type Arguments = Record<string, unknown>

const TOOL_NAMES: Record<string, string> = {
  exec_command:
    'bash shell sh exec terminal shell_command local_shell container.exec run_command run_shell_command ' +
    'run_terminal_cmd run_in_terminal execute_command execute_bash',
  write_stdin: 'bash_output',
  apply_patch: 'patch',
  edit_file: 'edit multi_edit replace str_replace search_replace replace_string_in_file',
  write_file: 'write create create_file write_to_file',
  read_file: 'read view view_file open_file cat',
  search: 'grep rg grep_search grep_files search_file_content glob',
  outline: 'ls list list_dir list_directory list_files',
  update_plan: 'todo_write write_todos',
  web_fetch: 'fetch',
  web_search: 'google_web_search',
  use_skill: 'skill activate_skill',
  spawn_agent: 'task agent',
  ask_user: 'ask_user_question ask_followup_question request_user_input',
  propose_plan: 'exit_plan_mode',
  remember: 'save_memory',
}

const FILE = 'path file_path file filename absolute_path target_file'

/** A name counts only for a tool that has the argument on the left. */
const ARGUMENT_NAMES: Record<string, string> = {
  path: `${FILE} dir dir_path directory directory_path target_directory folder`,
  file_path: FILE,
  old_string: 'old old_str old_text',
  new_string: 'new new_str new_text',
  replace_all: 'allow_multiple',
  content: 'contents text file_text',
  input: 'patch patch_text',
  cmd: 'command script',
  workdir: 'cwd dir dir_path directory working_dir working_directory',
  session_id: 'session bash_id shell_id',
  chars: 'input text',
  start_line: 'offset start line_start from_line',
  end_line: 'end line_end to_line',
  pattern: 'query regex',
  glob: 'include include_pattern file_pattern glob_pattern',
  plan: 'todos steps',
  name: 'skill',
  task: 'prompt message',
  choices: 'options',
  text: 'fact',
}

/** They explain a call, or tune another agent, and what the call does is the same without them. */
const REMARKS =
  'description explanation instruction reason justification thought id priority active_form ' +
  'max_output_tokens login shell prefix_rule'

/** One tool that reads and writes, by its `command`. */
const EDITORS = 'str_replace_editor str_replace_based_edit_tool text_editor'
const EDITOR_COMMANDS: Record<string, string> = { view: 'read_file', create: 'write_file' }

/** Without case and separators, so that `oldString` is `old_string`. */
export const folded = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, '')

const isAmong = (list: string | undefined, name: string): boolean =>
  list?.split(' ').some((each) => folded(each) === folded(name)) ?? false

function meant(name: string, known: string[], others: Record<string, string>): string | undefined {
  if (known.includes(name)) return name
  const alike = known.filter((each) => folded(each) === folded(name))
  return alike.length === 1 ? alike[0] : known.find((each) => isAmong(others[each], name))
}

/** Some servers leave a namespace before the name, or a token of the chat template after it. */
const bare = (name: string): string => name.replace(/^(functions|tools|default_api)[.:]|<\|.*/gs, '')

/** Which of the tools a call is for. */
export function toolMeant(name: string, tools: string[], given: () => Arguments | undefined): string | undefined {
  if (!isAmong(EDITORS, bare(name))) return meant(bare(name), tools, TOOL_NAMES)
  return EDITOR_COMMANDS[String(given()?.['command'])] ?? 'edit_file'
}

export const isRemark = (name: string): boolean => isAmong(REMARKS, name)

const isTrue = (value: unknown): boolean => /^true$/i.test(String(value))

/** The others' shell tools take a list of words, or wait for the command's end unless told not to. */
function asCommand({ cmd, timeout, run_in_background, is_background, with_escalated_permissions, ...rest }: Arguments) {
  const words = Array.isArray(cmd) && cmd.every((word) => typeof word === 'string') ? cmd : null
  const isScript = words?.length === 1 || (words?.length === 3 && /^(\S*\/)?(ba)?sh -l?c /.test(words.join(' ')))
  // Some count seconds and some milliseconds, and nobody allows a command less than a second.
  const limit = Number(timeout) < 1000 ? Number(timeout) * 1000 : timeout
  // 1800 may be half an hour. It is waited for as milliseconds, but never ends the command that early.
  const mayBeSeconds = Number(timeout) > 1000 && Number(timeout) < 10_000 && Number(timeout) % 1000 !== 0
  const deadline = mayBeSeconds ? Number(timeout) * 1000 : limit
  return {
    cmd: words ? (isScript ? words.at(-1) : quoteWords(words)) : cmd,
    ...(limit !== undefined && limit !== 0 && { timeout_ms: deadline, yield_time_ms: limit }),
    ...([run_in_background, is_background].some(isTrue) && { yield_time_ms: 1000 }),
    ...(isTrue(with_escalated_permissions) && { sandbox_permissions: 'require_escalated' }),
    ...rest,
  }
}

function asRange({ view_range: range, ...given }: Arguments): Arguments {
  const ranged = Array.isArray(range) ? { start_line: range[0], end_line: range[1] } : { view_range: range }
  const { start_line: start, end_line: end, limit, ...rest }: Arguments = { ...ranged, ...given }
  const first = Number(start) === 0 ? 1 : start
  if (end === undefined && Number(limit) > 0)
    return { start_line: first, end_line: Number(first ?? 1) + Number(limit) - 1, ...rest }
  return { start_line: first, end_line: Number(end) === -1 ? undefined : end, limit, ...rest }
}

function asSearch(given: Arguments, calledAs: string): Arguments {
  const { pattern, '-i': anyCase, ...rest } = given
  if (folded(calledAs) === 'glob') return { glob: pattern, ...rest }
  const isRegex = typeof pattern === 'string' && !isTrue(rest['literal'])
  return isRegex && isTrue(anyCase) ? { pattern: `(?i)${pattern}`, ...rest } : given
}

function asPlanStep(item: unknown): unknown {
  if (!isObject(item) || 'step' in item) return item
  const name = ['content', 'description', 'title'].find((each) => each in item)
  return Object.fromEntries(Object.entries(item).map(([key, value]) => [key === name ? 'step' : key, value]))
}

/** Where more than a name differs. An argument that a translation does not use, it passes on. */
const TRANSLATIONS: Record<string, (given: Arguments, calledAs: string) => Arguments> = {
  exec_command: asCommand,
  read_file: asRange,
  search: asSearch,
  outline: (given) => ({ path: '.', ...given }),
  update_plan: ({ plan, ...rest }) => ({ plan: Array.isArray(plan) ? plan.map(asPlanStep) : plan, ...rest }),
  edit_file: ({ expected_replacements: count, ...rest }) => ({
    expected_replacements: Number(count) === 1 ? undefined : count,
    ...rest,
  }),
}

/** The arguments under the tool's own names. One that would take the place of another keeps its name. */
export function inOwnTerms(tool: string, own: string[], calledAs: string, given: Arguments): Arguments {
  const renamed = new Map(Object.entries(given).filter(([, value]) => value !== null))
  if (isAmong(EDITORS, bare(calledAs)) && isAmong('view create str_replace', String(given['command'])))
    renamed.delete('command')
  for (const [key, value] of [...renamed]) {
    const name = meant(key, own, ARGUMENT_NAMES) ?? key
    if (name === key || (renamed.has(name) && renamed.get(name) !== value)) continue
    renamed.delete(key)
    renamed.set(name, value)
  }
  const named = Object.fromEntries(renamed)
  return TRANSLATIONS[tool]?.(named, bare(calledAs)) ?? named
}
