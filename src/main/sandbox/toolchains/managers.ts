import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { attempt } from '../../system/attempt.ts'
import { isInside } from '../../system/paths.ts'
import type { Environment } from '../../system/environment.ts'
import { within, type Settings, type Tool, type User } from './tool.ts'

export function mise({ env, config, data, above }: User): Tool {
  const own = env['MISE_DATA_DIR'] || join(data, 'mise')
  const folder = env['MISE_CONFIG_DIR'] || join(config, 'mise')
  const keeps =
    /^((tools|(tool_)?alias|plugins)\..+|env\.(\w+|_\.(path|python\..+))|settings\.(?!.*(token|key|credential|url_rep)).+)$/
  const read = (file: string): Settings => ({ file, format: 'toml', keeps })
  const more = (attempt(() => readdirSync(join(folder, 'conf.d'))) ?? []).map((name) => join('conf.d', name))
  const shims = join(own, 'shims')
  return {
    reads: within(own, 'installs plugins shims migrations'),
    settings: [
      { ...read(env['MISE_GLOBAL_CONFIG_FILE'] || join(folder, 'config.toml')), config: 'mise/config.toml' },
      ...['config.local.toml', 'mise.toml', 'settings.toml', ...more].map((name) => ({
        ...read(join(folder, name)),
        config: join('mise', name),
      })),
      ...above.flatMap((each) => within(each, 'mise.toml .mise.toml mise.local.toml .config/mise.toml')).map(read),
    ],
    // An activated shell changes its PATH in each folder. A command's does not, so the shims choose.
    path(folders) {
      const first = folders.findIndex((each) => isInside(own, each))
      return env['MISE_SHELL'] && existsSync(shims) ? folders.toSpliced(Math.max(first, 0), 0, shims) : folders
    },
    variables: (): Environment => ({
      ...{ MISE_CONFIG_DIR: undefined, MISE_GLOBAL_CONFIG_FILE: undefined },
      ...{ MISE_CACHE_DIR: undefined, MISE_STATE_DIR: undefined },
      // What a project's config runs is in the sandbox already.
      MISE_TRUSTED_CONFIG_PATHS: '/',
    }),
  }
}

export function asdf({ env, home }: User): Tool {
  const folders = new Set([env['ASDF_DATA_DIR'] || join(home, '.asdf'), env['ASDF_DIR'] || join(home, '.asdf')])
  const file = env['ASDF_CONFIG_FILE'] || join(home, '.asdfrc')
  return {
    reads: [...folders].flatMap((own) => within(own, 'installs plugins shims bin lib asdf.sh version.txt defaults')),
    settings: [{ file, format: 'lines', keeps: /^legacy_version_file$/ }],
    variables: ({ copyOf }) => (copyOf(file) ? { ASDF_CONFIG_FILE: copyOf(file) } : {}),
  }
}

export function nvm({ env, home }: User): Tool {
  const own = env['NVM_DIR'] || join(home, '.nvm')
  if (!existsSync(join(own, 'nvm.sh'))) return {}
  return {
    // Not all of a version: its etc/npmrc can hold a token.
    reads: [
      ...within(own, 'nvm.sh nvm-exec alias'),
      ...(attempt(() => readdirSync(join(own, 'versions/node'))) ?? []).flatMap((version) =>
        within(join(own, 'versions/node', version), 'bin lib include'),
      ),
    ],
    // It is a function of the user's shell, loaded here on first use.
    variables: () => ({ NVM_DIR: own, 'BASH_FUNC_nvm%%': '() { . "$NVM_DIR/nvm.sh" --no-use; nvm "$@"; }' }),
  }
}

const VERSION_FILES =
  '.tool-versions .nvmrc .node-version .python-version .ruby-version .java-version .go-version rust-toolchain rust-toolchain.toml'

export const otherManagers = ({ env, home, above }: User): Tool => ({
  reads: [
    ...within(env['RUSTUP_HOME'] || join(home, '.rustup'), 'toolchains update-hashes settings.toml'),
    ...within(env['VOLTA_HOME'] || join(home, '.volta'), 'tools/image tools/user'),
    ...above.flatMap((folder) => within(folder, VERSION_FILES)),
  ],
  // For what Cargo and uv install there.
  path: (folders, { at }) => [...folders, at('bin')],
})
