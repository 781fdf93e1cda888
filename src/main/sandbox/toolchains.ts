import { existsSync } from 'node:fs'
import { readdir, realpath, stat } from 'node:fs/promises'
import path from 'node:path'
import type { Environment } from '../config/home.ts'
import { isInside } from './paths.ts'

/** What programs need from beside their own folder. Credentials and settings there stay out of sight. */
const BESIDE_BIN = ['lib', 'lib64', 'libexec', 'include', 'pyvenv.cfg']
/** Only where the prefix belongs to one toolchain: ~/.local/share, for one, holds keyrings. */
const BESIDE_OWN_BIN = ['share', 'ssl/cacert.pem', 'ssl/cert.pem', 'conf/security', 'release', 'package.json']
const BESIDE_GO = ['src', 'pkg', 'VERSION', 'go.env']
/** pyenv, rbenv, nodenv, asdf and mise. */
const BESIDE_SHIMS = ['versions', 'version', 'installs', 'plugins', 'libexec', 'pyenv.d', 'rbenv.d', 'bin']

export interface ToolchainSearch {
  env: Environment
  home: string
  /** Visible already. */
  systemFolders: readonly string[]
  /** Folders that an agent can write. A link planted there must not widen the next sandbox. */
  untrusted: string[]
}

function managerFolders({ env, home }: ToolchainSearch): string[] {
  const rustup = env['RUSTUP_HOME'] ?? path.join(home, '.rustup')
  const volta = env['VOLTA_HOME'] ?? path.join(home, '.volta')
  return [
    ...['toolchains', 'settings.toml'].map((name) => path.join(rustup, name)),
    ...['tools/image', 'tools/user'].map((name) => path.join(volta, name)),
    ...['.local/share/uv/python', '.tool-versions'].map((name) => path.join(home, name)),
  ]
}

function withCompanions(folder: string, home: string): string[] {
  const prefix = path.dirname(folder)
  const shared = isInside(prefix, home) || prefix === path.join(home, '.local')
  const names: string[] = []
  if (path.basename(folder) === 'bin') names.push(...BESIDE_BIN, ...(shared ? [] : BESIDE_OWN_BIN))
  if (path.basename(folder) === 'shims' && !shared) names.push(...BESIDE_SHIMS)
  if (!shared && existsSync(path.join(prefix, 'go.env'))) names.push(...BESIDE_GO)
  return [folder, ...names.map((name) => path.join(prefix, name))]
}

/** Where the links in a folder of programs lead, as those of pipx and uv do. */
async function linkedPrograms(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => [])
  const targets = entries
    .filter((entry) => entry.isSymbolicLink())
    .map(async ({ name }) => {
      const target = await realpath(path.join(folder, name))
      const stats = await stat(target)
      return stats.isFile() && stats.mode & 0o111 ? [target] : []
    })
  return (await Promise.all(targets.map((target) => target.catch(() => [])))).flat()
}

/** The paths outside the system's folders that the programs on the user's PATH need, as PATH spells them. */
export async function findToolchains(search: ToolchainSearch): Promise<string[]> {
  const { env, home, systemFolders, untrusted } = search
  const covered = (file: string): boolean =>
    [...(isInside(home, file) ? [] : systemFolders), ...untrusted].some((folder) => isInside(folder, file))
  const acceptable = (file: string): boolean => path.isAbsolute(file) && !covered(file) && !isInside(file, home)

  const onPath = [...new Set(env['PATH']?.split(path.delimiter))]
    .filter((folder) => path.isAbsolute(folder))
    .map((folder) => path.resolve(folder))
    .filter(acceptable)
  const linked = (await Promise.all(onPath.map(linkedPrograms))).flat()
  const wanted = [
    ...onPath.flatMap((folder) => withCompanions(folder, home)),
    ...linked.flatMap((file) =>
      path.basename(path.dirname(file)) === 'bin' ? withCompanions(path.dirname(file), home) : [file],
    ),
    ...managerFolders(search),
  ]

  const present = await Promise.all(
    [...new Set(wanted)].filter(acceptable).map(async (file) => {
      const real = await realpath(file).catch(() => null)
      return real && !isInside(real, home) && !untrusted.some((folder) => isInside(folder, real)) ? [file] : []
    }),
  )
  const all = present.flat()
  return all.filter((file) => !all.some((other) => other !== file && isInside(other, file)))
}
