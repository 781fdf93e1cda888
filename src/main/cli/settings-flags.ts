import { InvalidArgumentError, Option, type Command } from 'commander'
import { UsageError } from '../../shared/errors.ts'
import { ApprovalPolicy, SandboxMode } from '../config/access-settings.ts'
import { Config } from '../config/config-file.ts'
import { merged, settingFrom, type Layers, type Settings } from '../config/layers.ts'
import { describeIssues } from '../system/text.ts'

/** The flags that stand for keys of config.toml. */
export interface SettingsFlags {
  config?: string[]
  profile?: string
  ignoreUserConfig?: boolean
  sandbox?: SandboxMode
  askForApproval?: string
  fullAuto?: boolean
  approveForMe?: boolean
  dangerouslyBypassApprovalsAndSandbox?: boolean
  search?: boolean
  enable?: string[]
  disable?: string[]
  oss?: boolean
  localProvider?: string
}

export function repeated(value: string, values: string[] | undefined): string[] {
  if (value.trim() === '') throw new InvalidArgumentError('It is empty.')
  return [...(values ?? []), value]
}

/** For every command that runs something in the sandbox. */
export function addSettingsFlags(command: Command): Command {
  return command
    .addOption(
      new Option('-s, --sandbox <mode>', 'what commands may do (default: workspace-write)').choices(
        SandboxMode.options,
      ),
    )
    .option('-c, --config <key=value>', 'set a key of config.toml for this run (repeatable)', repeated)
    .option('-p, --profile <name>', 'lay this profile over config.toml')
}

/** Scripts pass these to Codex, and they ask for nothing that Warrant has. */
const WITHOUT_EFFECT = [
  '--skip-git-repo-check',
  '--strict-config',
  '--ignore-rules',
  '--trust',
  '--dangerously-bypass-hook-trust',
  '--include-plan-tool',
  '--no-alt-screen',
  '--thread-source <source>',
]

export function addCodexFlags(command: Command): Command {
  const unlisted = [
    ...WITHOUT_EFFECT.map((flags) => new Option(flags)),
    new Option('--color <when>').choices(['always', 'never', 'auto']),
    new Option('-a, --ask-for-approval <policy>').choices(ApprovalPolicy.options),
    ...['--full-auto', '--approve-for-me', '--search', '--oss', '--ignore-user-config'].map((flag) => new Option(flag)),
    new Option('--yolo, --dangerously-bypass-approvals-and-sandbox'),
    ...['--enable <feature>', '--disable <feature>'].map((flags) => new Option(flags).argParser(repeated)),
    new Option('--local-provider <name>').choices(['ollama', 'lmstudio']),
    new Option('--experimental-json').implies({ json: true }),
  ]
  for (const option of unlisted) command.addOption(option.hideHelp())
  return command
}

/** An error names the key alone, since the value may be a secret. */
function typedSetting(typed: string): Settings {
  const setting = settingFrom(typed)
  if (!setting) throw new UsageError('-c takes KEY=VALUE, such as -c model_reasoning_effort=high.')
  return setting
}

/** Where two flags set one key, the more exact one wins. */
export function layersOf(flags: SettingsFlags): Layers {
  const { config = [], enable = [], disable = [] } = flags
  const given: (Settings | false | undefined | '')[] = [
    flags.dangerouslyBypassApprovalsAndSandbox && { sandbox_mode: 'danger-full-access', approval_policy: 'never' },
    (flags.fullAuto || flags.approveForMe) && { sandbox_mode: 'workspace-write', approval_policy: 'on-request' },
    flags.search && { web_search: 'live' },
    ...enable.map((name) => ({ features: { [name]: true } })),
    ...disable.map((name) => ({ features: { [name]: false } })),
    ...config.map(typedSetting),
    flags.sandbox && { sandbox_mode: flags.sandbox },
    flags.askForApproval && { approval_policy: flags.askForApproval },
    flags.localProvider && { oss_provider: flags.localProvider },
  ]
  const settings = given.reduce<Settings>((all, each) => (each ? merged(all, each) : all), {})
  const { data, error } = Config.safeParse(settings)
  if (error) throw new UsageError(`-c ${describeIssues(error)}`)
  const profile = flags.profile ?? data.profile
  return { profile, withoutFile: flags.ignoreUserConfig, ...(given.some(Boolean) && { settings }) }
}
