// Signing and pushing need the user's keys, so the programs that git starts for them run outside the sandbox.
import { existsSync } from 'node:fs'
import { Refusal } from '../../shared/errors.ts'
import type { WarrantHome } from '../config/warrant-home.ts'
import { isWithinReach } from '../system/trusted-path.ts'
import type { Setting } from './config.ts'
import type { GitSetup } from './settings.ts'

/** Where git runs, and the folders that an agent can write. */
export interface Reach {
  top: string
  warrantHome: WarrantHome
  writable: string[]
}

const OF_SIGNING = /^gpg\.(.*program|ssh\.defaultkeycommand)$/
const OF_PUSH =
  /^(core\.(sshcommand|gitproxy|askpass|alternaterefscommand)|credential\.(.+\.)?helper|remote\..+\.(receivepack|vcs)|protocol\.(ext\.)?allow)$/
/** After these, ssh and the credential store take a file that they do not run. */
const DATA_FLAG = /^(-i|--file)$/
const SIGNERS: [string, string][] = [
  ['gpg.openpgp.program', 'gpg'],
  ['gpg.x509.program', 'gpgsm'],
  ['gpg.ssh.program', 'ssh-keygen'],
  ['gpg.ssh.defaultkeycommand', 'false'],
]

async function refuseWithinReach(doing: string, settings: Setting[], { top, warrantHome, writable }: Reach) {
  for (const { key, value } of settings) {
    const words = value.replaceAll(/\$(HOME\b|\{HOME\})/g, '~').split(/[\s'"!;&|]+/)
    const named = [value, ...words.filter((_, at) => !DATA_FLAG.test(words[at - 1] ?? ''))]
    for (const file of named.filter((word) => /[./\\]/.test(word)).map((word) => warrantHome.resolve(top, word)))
      if (existsSync(file) && (await isWithinReach(file, writable)))
        throw new Refusal(
          `${doing} would run ${file} outside the sandbox, and the agent can change it. Move it out of the granted folders, and set ${key} again.`,
        )
  }
}

/** Fixes the programs that sign, from settings that the agent cannot change. */
export async function settingsForSigning({ settings, tracked }: GitSetup, reach: Reach): Promise<[string, string][]> {
  const named = settings.filter(({ key, file }) => OF_SIGNING.test(key) && !tracked.includes(file))
  await refuseWithinReach('Signing', named, reach)
  return [...SIGNERS, ...named.map(({ key, value }): [string, string] => [key, value])]
}

/** Throws if a push would start a program that the agent can change or choose. */
export async function checkProgramsOfPush(setup: GitSetup, reach: Reach): Promise<void> {
  const named = setup.settings.filter(({ key }) => OF_PUSH.test(key) || OF_SIGNING.test(key))
  const chosen = named.find(({ file }) => setup.tracked.includes(file))
  if (chosen)
    throw new Refusal(
      `A push would follow ${chosen.key} in ${chosen.file} outside the sandbox, and the agent can change that file. Move the setting to .git/config, or push in a terminal.`,
    )
  await refuseWithinReach('A push', named, reach)
}
