import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { run } from './run.js'

/** @typedef {'apt-get' | 'dnf' | 'pacman' | 'zypper'} Installer */
/** @typedef {{ anyOf: string[], from: string } & Partial<Record<Installer, string>>} Program */

/** @type {[Installer, string][]} */
const INSTALLERS = [
  ['apt-get', 'env DEBIAN_FRONTEND=noninteractive apt-get install -y -q --no-install-recommends'],
  ['dnf', 'dnf install -y'],
  ['pacman', 'pacman -S --needed --noconfirm'],
  ['zypper', 'zypper --non-interactive install'],
]

/** What can drive the window's tests without Electron, the lightest first. */
export const BROWSERS = ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome']

/**
 * The commands that show a program is there, the packages that hold it, and where an installer's names differ.
 * @satisfies {Record<string, Program>}
 */
export const programs = {
  bubblewrap: { anyOf: ['bwrap'], from: 'bubblewrap' },
  socat: { anyOf: ['socat'], from: 'socat' },
  nsenter: { anyOf: ['nsenter'], from: 'util-linux' },
  git: { anyOf: ['git'], from: 'git' },
  compiler: { anyOf: ['g++'], from: 'gcc-c++', 'apt-get': 'g++', pacman: 'gcc' },
  make: { anyOf: ['make'], from: 'make' },
  python: { anyOf: ['python3'], from: 'python3', pacman: 'python' },
  curl: { anyOf: ['curl'], from: 'curl' },
  lsof: { anyOf: ['lsof'], from: 'lsof' },
  ps: { anyOf: ['ps'], from: 'procps', dnf: 'procps-ng', pacman: 'procps-ng' },
  headlessShell: { anyOf: BROWSERS, from: 'chromium-headless-shell' },
  chromium: { anyOf: BROWSERS, from: 'chromium' },
  xvfb: {
    anyOf: ['xvfb-run'],
    from: 'xvfb-run',
    'apt-get': 'xvfb xauth',
    dnf: 'xorg-x11-server-Xvfb',
    pacman: 'xorg-server-xvfb',
  },
}

/** @param {string} command */
const isOnPath = (command) => (process.env.PATH ?? '').split(delimiter).some((each) => existsSync(join(each, command)))

/**
 * Installs what is missing through the system's package manager. Returns the commands that are still missing.
 * @param {Program[]} needed
 */
export function installPrograms(needed) {
  const findMissing = () => needed.filter(({ anyOf }) => !anyOf.some(isOnPath))
  const missing = findMissing()
  const [installer, install] = INSTALLERS.find(([name]) => isOnPath(name)) ?? []
  if (missing.length > 0 && installer && install) {
    const sudo = process.getuid?.() === 0 ? [] : ['sudo']
    const packages = missing.map((program) => program[installer] ?? program.from).join(' ')
    console.error(`Installing what this system lacks: ${packages}`)
    // A new machine has no package lists. One dead source fails the update, so the install is tried regardless.
    if (installer === 'apt-get') run([...sudo, 'apt-get', 'update', '-q'])
    run([...sudo, ...`${install} ${packages}`.split(' ')])
  }
  return findMissing().flatMap(({ anyOf }) => anyOf.slice(0, 1))
}
