import { existsSync } from 'node:fs'
import { readdir, stat } from 'node:fs/promises'
import path from 'node:path'
import type { Environment } from '../../system/environment.ts'
import { isInside } from '../../system/paths.ts'
import { linkTargetAt, followLinks } from '../../system/real-path.ts'

/** What programs need from beside their own folder. Credentials and settings there stay out of sight. */
const BESIDE_BIN = ['lib', 'lib64', 'libexec', 'include', 'pyvenv.cfg']
/** Only where the prefix belongs to one toolchain: ~/.local/share, for one, holds keyrings. */
const BESIDE_OWN_BIN = ['share', 'ssl/cacert.pem', 'ssl/cert.pem', 'package.json', 'boot', 'conf/logging']
/** Maven has a `conf` too, which can hold passwords. */
export const OF_JDK = ['bin', 'lib', 'conf', 'include', 'jmods', 'jre', 'release']
const BESIDE_GO = ['src', 'pkg', 'VERSION', 'go.env']
/** pyenv, rbenv, nodenv, asdf and mise. */
const BESIDE_SHIMS = ['versions', 'version', 'installs', 'plugins', 'libexec', 'pyenv.d', 'rbenv.d', 'bin']

/** Behind a company's proxy, nothing can be fetched without the certificates that these name. */
const CERTIFICATES = ['SSL_CERT_FILE', 'NODE_EXTRA_CA_CERTS', 'REQUESTS_CA_BUNDLE', 'CURL_CA_BUNDLE', 'GIT_SSL_CAINFO']
/** The distribution's own, whose many links all stay within the system. */
const DISTRIBUTION = /^(\/usr)?\/s?bin$/

export interface ToolchainSearch {
  env: Environment
  home: string
  /** Visible already. */
  systemFolders: readonly string[]
  /** Folders that an agent can write. A link planted there must not widen the next sandbox. */
  untrusted: string[]
  /** What is needed whatever the PATH says. */
  more: string[]
}

function withCompanions(folder: string, home: string): string[] {
  const prefix = path.dirname(folder)
  const shared = isInside(prefix, home) || prefix === path.join(home, '.local')
  const names: string[] = []
  if (path.basename(folder) === 'bin') names.push(...BESIDE_BIN, ...(shared ? [] : BESIDE_OWN_BIN))
  if (path.basename(folder) === 'shims' && !shared) names.push(...BESIDE_SHIMS)
  if (!shared && existsSync(path.join(prefix, 'go.env'))) names.push(...BESIDE_GO)
  if (!shared && existsSync(path.join(prefix, 'release'))) names.push(...OF_JDK)
  return [folder, ...names.map((name) => path.join(prefix, name))]
}

async function isProgram(file: string): Promise<boolean> {
  const stats = await stat(file).catch(() => null)
  return Boolean(stats?.isFile() && stats.mode & 0o111)
}

async function linksIn(folder: string): Promise<string[]> {
  const entries = DISTRIBUTION.test(folder) ? [] : await readdir(folder, { withFileTypes: true }).catch(() => [])
  return entries.filter((entry) => entry.isSymbolicLink()).map(({ name }) => path.join(folder, name))
}

const gather = async <Item>(items: Item[], find: (item: Item) => Promise<string[]>): Promise<string[]> => [
  ...new Set((await Promise.all(items.map(find))).flat()),
]

/** The paths outside the system's folders that the programs on the user's PATH need, as PATH spells them. */
export async function findToolchains(search: ToolchainSearch): Promise<string[]> {
  const { env, home, systemFolders, untrusted } = search
  const shown = (file: string): boolean => !isInside(home, file) && systemFolders.some((top) => isInside(top, file))
  const tooWide = (file: string): boolean => isInside(file, home) || file === '/tmp'
  /** What each place was found to hold: a link's target, or nothing. Most paths start alike. */
  const targets = new Map<string, Promise<string | null>>()

  /** The names that a path goes by while its links are followed. None if an agent could have steered it. */
  async function namesOf(file: string): Promise<string[]> {
    if (!path.isAbsolute(file) || !existsSync(file)) return []
    const names = [path.resolve(file)]
    const passed: string[] = []
    const walked = await followLinks(path.resolve(file), async (place, ahead) => {
      if (!targets.has(place)) targets.set(place, linkTargetAt(place))
      const target = (await targets.get(place)) ?? null
      if (target) names.push(path.resolve(path.dirname(place), target, ...ahead.toReversed()))
      passed.push(place)
      return target
    }).catch(() => null)
    const steered = !walked || [...names, ...passed].some((name) => untrusted.some((folder) => isInside(folder, name)))
    return steered || names.some(tooWide) ? [] : names
  }

  const onPath = await gather(env['PATH']?.split(path.delimiter) ?? [], namesOf)
  // As those of pipx and uv do, a link among the programs may lead to a toolchain of its own.
  const linked = await gather(await gather(onPath, linksIn), async (link) =>
    (await isProgram(link)) ? (await namesOf(link)).slice(1) : [],
  )
  const wanted = new Set([
    ...onPath.flatMap((folder) => withCompanions(folder, home)),
    ...linked.flatMap((file) =>
      path.basename(path.dirname(file)) === 'bin' ? withCompanions(path.dirname(file), home) : [file],
    ),
    ...search.more,
    ...CERTIFICATES.flatMap((name) => env[name] ?? []),
  ])
  const all = (await gather([...wanted], namesOf)).filter((file) => !shown(file))
  return all.filter((file) => !all.some((other) => other !== file && isInside(other, file)))
}
