import path from 'node:path'
import { hooksIn, isInert } from './audit.ts'
import type { Setting } from './config.ts'
import type { GitSetup } from './settings.ts'

type Pair = [key: string, value: string]

const OF_COMMIT = /^(pre-commit|prepare-commit-msg|commit-msg|post-commit|reference-transaction|post-index-change)$/
const NAMES_PROGRAM = /^(hook\..+\.command|filter\..+\.(clean|process)|core\.fsmonitor)$/
/** Of the user's global settings, those without which a hook or filter would be left out, or check less. */
const FOR_HOOKS = /^(core\.(hookspath|attributesfile)|(hook|filter|secrets)\..+)$/

const hooksFolderOf = ({ hooksPath, commonFolder }: GitSetup): string => hooksPath ?? path.join(commonFolder, 'hooks')

/** The files of the hooks that a commit runs. */
export const commitHooksIn = (setup: GitSetup): string[] =>
  hooksIn(hooksFolderOf(setup)).flatMap(({ file }) => (OF_COMMIT.test(path.basename(file)) ? file : []))

/** The names of the hooks and settings through which a commit runs a program. */
export const programsOfCommit = (setup: GitSetup): string[] => [
  ...commitHooksIn(setup).map((file) => path.basename(file)),
  ...setup.settings
    .filter((setting) => NAMES_PROGRAM.test(setting.key) && !isInert(setting) && !/^(true|false|)$/.test(setting.value))
    .map(({ key }) => key),
]

/** The last word on a key, if that is the user's global one. */
export function globalValue({ settings }: GitSetup, key: string): string | undefined {
  const last = settings.findLast((setting) => setting.key === key)
  return last?.scope === 'global' ? last.value : undefined
}

/** What git in the sandbox needs on top of its generated config, to run the hooks and filters that the user's would. */
export function settingsForHooks(setup: GitSetup): Pair[] {
  const { settings } = setup
  const has = (wanted: string): boolean => settings.some(({ key, value }) => key === wanted && value !== '')
  const isGlobal = ({ key, scope }: Setting): boolean => scope === 'global' && globalValue(setup, key) !== undefined
  const filters = settings.flatMap(({ key }) => (has(key) && /^(filter\..+)\.(clean|process)$/.exec(key)?.[1]) || [])
  return [
    ...settings
      .filter((each) => FOR_HOOKS.test(each.key) && isGlobal(each))
      .map(({ key, value }): Pair => [key, value]),
    // Git would go on without a filter that the sandbox stops, and commit what that was to strip or encrypt.
    ...filters.map((filter): Pair => [`${filter}.required`, 'true']),
    ...filters.filter((filter) => !has(`${filter}.smudge`)).map((filter): Pair => [`${filter}.smudge`, 'cat']),
    ['core.fsmonitor', ''],
  ]
}
