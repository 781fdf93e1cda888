import path from 'node:path'
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander'
import manifest from '../../../package.json' with { type: 'json' }
import { messageOf, Refusal, UsageError } from '../../shared/errors.ts'
import { CheckSettings } from '../../shared/evidence.ts'
import { Api } from '../../shared/models.ts'
import { BaseUrl } from '../config/config-file.ts'
import { isFolder } from '../system/paths.ts'
import { describeIssues } from '../system/text.ts'
import type { CheckOptions } from './check.ts'
import type { ExecOptions, ExecTarget } from './exec.ts'
import type { ListOptions } from './list-threads.ts'
import type { LoginOptions } from './login.ts'
import { addCodexFlags, addSettingsFlags, repeated } from './settings-flags.ts'
import type { UndoOptions } from './undo.ts'

const wholeNumber =
  (least: number, most: number) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text)
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`)
  }

function check(command: string, commands: string[] | undefined): string[] {
  const all = CheckSettings.shape.commands.safeParse(repeated(command, commands))
  if (!all.success) throw new InvalidArgumentError(describeIssues(all.error))
  return all.data
}

function baseUrl(text: string): string {
  const url = BaseUrl.safeParse(text)
  if (!url.success) throw new InvalidArgumentError(`It ${describeIssues(url.error)}.`)
  return url.data
}

const exec = async (target: ExecTarget, options: ExecOptions): Promise<number> =>
  (await import('./exec.ts')).exec(target, options)
const serve = async (port: number): Promise<number> => (await import('./server.ts')).serve(port)

async function openDesktop(word: string | undefined): Promise<number> {
  const folder = word === undefined ? null : path.resolve(word)
  if (folder && !(await isFolder(folder)))
    throw new UsageError(`There is no command or folder "${word}". See warrant --help.`)
  const { runDesktop, FOLDER_FLAG } = await import('./electron.ts')
  const outcome = await runDesktop(folder ? [`${FOLDER_FLAG}${folder}`] : [])
  if ('exitCode' in outcome) return outcome.exitCode
  console.error(`The desktop window cannot open. ${outcome.problem}\nServing the same window to your browser instead.`)
  if (folder) console.error(`Choose ${folder} there.`)
  return serve(0)
}

const exitWith = async (status: Promise<number>): Promise<void> => void (process.exitCode = await status)

/** Each command's code is loaded only when it runs. */
export const program = new Command('warrant')
  .description('A coding agent that touches only what you granted. Without a command, opens the desktop app.')
  .version(manifest.version)
  .exitOverride()
  .argument('[folder]', 'the folder to open the app on')
  .usage('[folder | command]')
  .action((word: string | undefined) => exitWith(openDesktop(word)))

const EXEC_NOTES = `
Progress goes to standard error, and only the answer to standard output. Input
that is piped in beside a prompt follows it in a <stdin> block. Nobody can
approve anything, so whatever would ask is denied.

The flags of codex exec are taken too, such as --full-auto, --yolo, --search,
--oss, --disable and --color. docs/codex.md says what each does.

Exit status: 0 done; 1 failed, paused, a required check not passing or an answer
that does not fit the schema; 2 wrong usage; 130 interrupted.`

const execCommand = addCodexFlags(addSettingsFlags(program.command('exec').alias('e')))
  .description('run one turn without a window')
  .argument('[prompt]', 'the task; read from standard input when left out or "-"')
  .option('--json', 'print one JSON event a line, in place of progress and the answer')
  .option('-C, --cd <dir>', 'work in this folder; it or its repository is granted for the run')
  .option('--add-dir <dir>', 'also grant this folder, to read and write (repeatable)', repeated)
  .option('--worktree', "work in a new git worktree, on a branch that starts from the folder's present files")
  .option('-i, --image <file>', 'attach a PNG, JPEG, GIF or WebP image to the prompt (repeatable)', repeated)
  .option('-m, --model <name>', "the model, in place of the thread's or config.toml's")
  .option('--base-url <url>', "the model server's address, as its SDK expects it", baseUrl)
  .addOption(new Option('--api <api>', "the server's wire format").choices(Api.options))
  .option('--context-window <n>', "the model's context length in tokens", wholeNumber(1, 1_000_000_000))
  .option('--ephemeral', 'keep no thread; only what an undo needs stays')
  .option('-o, --output-last-message <file>', 'also write the answer to this file')
  .option('--output-schema <file>', 'a JSON Schema that the answer must fit')
  .option('--check <command>', 'a check that must pass before the turn ends (repeatable)', check)
  .addOption(new Option('--no-checks', "do not run the project's checks after the turn").conflicts('check'))
  .option('--max-steps <n>', 'pause after this many requests to the model', wholeNumber(1, 1_000_000))
  .addHelpText('after', EXEC_NOTES)
  .action((prompt: string | undefined, options: ExecOptions) => exitWith(exec({ prompt }, options)))

execCommand
  .command('resume')
  .description('run a turn in an earlier thread; without a prompt, continue its unfinished turn')
  .argument('[thread]', "the thread's id")
  .argument('[prompt]', 'the next message')
  .configureHelp({ showGlobalOptions: true })
  .option('--last', "this folder's latest thread")
  .action((first: string | undefined, second: string | undefined, { last }: { last?: true }) => {
    const resume = last ?? first
    if (!resume || (last && second !== undefined)) throw new UsageError("Give either a thread's id or --last.")
    return exitWith(exec({ resume, prompt: last ? first : second }, execCommand.opts<ExecOptions>()))
  })

addSettingsFlags(program.command('check'))
  .description("run the project's checks on a change that anyone made, and print the receipt")
  .option('--base <rev>', 'judge all since the merge base with this revision, not only what is uncommitted')
  .option('--json', 'print the receipt as one JSON object')
  .option('-C, --cd <dir>', 'check this folder; it or its repository is granted for the run')
  .option('--add-dir <dir>', 'also grant this folder, to read and write (repeatable)', repeated)
  .option('--check <command>', "a check to run in place of the project's (repeatable)", check)
  .addHelpText(
    'after',
    '\nExit status: 0 verified, unchanged or only a change of behaviour; 1 otherwise;\n2 wrong usage; 130 interrupted.',
  )
  .action(async (options: CheckOptions) => exitWith((await import('./check.ts')).check(options)))

for (const [action, description] of [
  ['undo', "take back a turn's changes, by default the latest that is not undone"],
  ['redo', 'put back what was undone'],
] as const) {
  const command = program
    .command(action)
    .description(description)
    .argument('[thread]', "the thread's id")
    .option('--last', "this folder's latest thread")
    .option('-C, --cd <dir>', 'the folder that --last means')
    .option('--turn <n>', "the thread's n-th turn", wholeNumber(1, 1_000_000))
    .option('--skip <path>', 'leave this file as it is; repeatable', repeated)
    .option('--skip-conflicts', 'leave the files that conflict, and do the rest')
    .option('--replace <path>', 'if this file conflicts, give up its later edits; repeatable', repeated)
    .option('--dry-run', 'only show what would change')
    .action(async (thread: string | undefined, options: UndoOptions & { last?: true }) => {
      const chosen = options.last ?? thread
      if (!chosen || (options.last && thread)) throw new UsageError("Give either a thread's id or --last.")
      await exitWith((await import('./undo.ts')).undo(action, chosen, options))
    })
  if (action === 'undo') command.option('--all', "also take back changes that may not be the turn's")
}

program
  .command('threads')
  .description('list the threads of every project, the latest first')
  .option('-C, --cd <dir>', "only those of this folder's project")
  .option('--archived', 'the archived ones instead')
  .option('--limit <n>', 'list at most this many', wholeNumber(1, 1_000_000), 50)
  .option('--json', 'print one JSON object a line')
  .action(async (options: ListOptions) => exitWith((await import('./list-threads.ts')).listThreads(options)))

program
  .command('login')
  .description('continue with ChatGPT: use your Plus or Pro plan in place of an API key')
  .option('--default', 'make the plan the default model, even if there is one')
  .option('--account <email>', 'an account that was signed in here before (default: the latest)')
  .addOption(new Option('--new-account', 'another account or workspace').conflicts('account'))
  .option(
    '--port <n>',
    'the loopback port that the browser comes back to; 0 picks a free one',
    wholeNumber(0, 65_535),
    0,
  )
  .option('--no-browser', "only print the page's address")
  .action(async (options: LoginOptions) => exitWith((await import('./login.ts')).login(options)))

program
  .command('logout')
  .description('sign out of ChatGPT, and revoke the sign-in')
  .action(async () => exitWith((await import('./login.ts')).logout()))

program
  .command('serve')
  .description('serve the window to a browser on this machine')
  .option('--port <n>', 'the loopback port; 0 picks a free one', wholeNumber(0, 65_535), 0)
  .action(({ port }: { port: number }) => exitWith(serve(port)))

program
  .command('doctor')
  .description('check the sandbox and the configuration')
  .action(async () => exitWith((await import('./doctor.ts')).doctor()))

/** Runs the command that the arguments name, and sets the exit status. */
export async function runProgram(args: string[]): Promise<void> {
  // Codex takes its flags before the command as well.
  const at = args[0]?.startsWith('-') ? args.indexOf('exec') : -1
  await program
    .parseAsync(at > 0 ? ['exec', ...args.toSpliced(at, 1)] : args, { from: 'user' })
    .catch((error: unknown) => {
      if (error instanceof CommanderError) return void (process.exitCode = error.exitCode === 0 ? 0 : 2)
      console.error(error instanceof Refusal || error instanceof UsageError ? `error: ${messageOf(error)}` : error)
      process.exitCode = error instanceof UsageError ? 2 : 1
    })
}
