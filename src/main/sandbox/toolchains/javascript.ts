import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { ancestorsOf } from '../../system/paths.ts'
import type { Tool, User } from './tool.ts'

/** How packages are chosen and laid out, as npm, pnpm and Yarn spell it. */
const PACKAGES =
  /^((@[^:]+:|registries\.|npmScopes\.[^.]+\.npm|npm)?registry(server)?|registries\..+|save-?\w+|legacy-peer-deps|strict-?(ssl|peer-?dependencies)|(enable|ignore)-?(scripts|strictssl)|engine-?strict|auto-?install-?peers|node-?linker|shamefully-?hoist|(public-?)?hoist.*|min(imum)?-?release-?age.*|before|(prefer-?)?offline|fund|audit|cafile|(manage-)?package-manager-.*|unsafeHttpWhitelist)$/i

const npmrcOf = ({ env, home }: User): string =>
  env['npm_config_userconfig'] || env['NPM_CONFIG_USERCONFIG'] || join(home, '.npmrc')

export function npm(user: User): Tool {
  const { env, home, cache, settingIn } = user
  const file = npmrcOf(user)
  const folder = env['npm_config_cache'] || env['NPM_CONFIG_CACHE'] || settingIn(file, 'cache')
  return {
    reads: [settingIn(file, 'cafile') ?? []].flat(),
    caches: [
      { name: 'npm', folder: folder || join(home, '.npm'), parts: ['_cacache', '_npx'] },
      { name: 'node/corepack', folder: env['COREPACK_HOME'] || join(cache, 'node/corepack') },
    ],
    fetches: /\b(npm (i|install|ci|add|update|exec)|npx|corepack|pnpm|yarn)\b/,
    settings: [{ file, format: 'lines', keeps: PACKAGES }],
    variables: ({ at, copyOf }) => ({
      npm_config_cache: at('npm'),
      npm_config_update_notifier: 'false',
      COREPACK_HOME: at('node/corepack'),
      ...(copyOf(file) && { npm_config_userconfig: copyOf(file) }),
    }),
  }
}

export function pnpm(user: User): Tool {
  const { env, config, data, cache, library, settingIn } = user
  const own = env['PNPM_HOME'] || library('pnpm', 'XDG_DATA_HOME') || join(data, 'pnpm')
  const settings = library('Preferences/pnpm', 'XDG_CONFIG_HOME') ?? join(config, 'pnpm')
  const [rc, yaml] = [join(settings, 'rc'), join(settings, 'config.yaml')]
  const store =
    env['pnpm_config_store_dir'] ||
    env['npm_config_store_dir'] ||
    [yaml, npmrcOf(user), rc].map((file) => settingIn(file, 'store-?dir')).find(Boolean)
  const installed = env['PATH']?.split(delimiter).some((folder) => existsSync(join(folder, 'pnpm'))) ?? false
  // Before version 11 it reads only npm's variables, and npm warns of those that it does not know.
  const adds = 'store-dir=${pnpm_config_store_dir}\ncache-dir=${pnpm_config_cache_dir}\n'
  return {
    caches: [
      { name: 'pnpm', folder: store || join(own, 'store'), evenIfMissing: installed, index: 'index.db' },
      { name: 'pnpm-metadata', folder: library('Caches/pnpm', 'XDG_CACHE_HOME') ?? join(cache, 'pnpm') },
      // The versions that a `packageManager` field pins.
      { name: 'pnpm-home', folder: own, parts: ['.tools', 'package-manager-store', 'nodejs'] },
    ],
    fetches: /\bpn(pm|px)\b/,
    settings: [
      { file: rc, format: 'lines', keeps: PACKAGES, config: 'pnpm/rc', adds },
      { file: yaml, format: 'yaml', keeps: PACKAGES, config: 'pnpm/config.yaml' },
    ],
    variables: ({ at }) => ({
      PNPM_HOME: at('pnpm-home'),
      pnpm_config_store_dir: at('pnpm'),
      pnpm_config_cache_dir: at('pnpm-metadata'),
      npm_config_store_dir: undefined,
    }),
  }
}

export function yarn({ env, home, cache, data, library }: User): Tool {
  const berry = env['XDG_DATA_HOME'] ? join(data, 'yarn/berry') : join(home, '.yarn/berry')
  const usual = process.getuid?.() === 0 && !env['XDG_CACHE_HOME'] ? '/usr/local/share/.cache' : cache
  const isBerry = (folder: string): boolean => folder !== home && existsSync(join(folder, '.yarnrc.yml'))
  return {
    caches: [
      { name: 'yarn', folder: env['YARN_CACHE_FOLDER'] || library('Caches/Yarn') || join(usual, 'yarn') },
      { name: 'yarn-berry', folder: env['YARN_GLOBAL_FOLDER'] || berry },
    ],
    fetches: /\byarn\b/,
    settings: [
      { file: join(home, '.yarnrc'), format: 'lines', keeps: PACKAGES },
      { file: join(home, '.yarnrc.yml'), format: 'yaml', keeps: PACKAGES },
    ],
    variables: ({ at, cwd, proxyPort }) => ({
      // Later versions would take it over the cache that a project keeps in its repository.
      YARN_CACHE_FOLDER: [cwd, ...ancestorsOf(cwd)].some(isBerry) ? undefined : at('yarn'),
      YARN_GLOBAL_FOLDER: at('yarn-berry'),
      // Nor do they heed the usual variables for a proxy.
      ...(proxyPort && {
        YARN_HTTP_PROXY: `http://127.0.0.1:${proxyPort}`,
        YARN_HTTPS_PROXY: `http://127.0.0.1:${proxyPort}`,
      }),
    }),
  }
}

export function bun(user: User): Tool {
  const { env, home } = user
  const own = env['BUN_INSTALL'] || join(env['XDG_CACHE_HOME'] || home, '.bun')
  const keeps = /^install\.((registry|scopes\.[^.]+)(\.url)?|exact|linker|peer|optional|minimumReleaseAge\w*)$/
  return {
    caches: [{ name: 'bun', folder: env['BUN_INSTALL_CACHE_DIR'] || join(own, 'install/cache') }],
    fetches: /\bbunx?\b/,
    settings: [
      { file: join(env['XDG_CONFIG_HOME'] || home, '.bunfig.toml'), format: 'toml', keeps, config: '.bunfig.toml' },
      { file: npmrcOf(user), format: 'lines', keeps: PACKAGES, config: '.npmrc' },
    ],
    variables: ({ at }) => ({ BUN_INSTALL_CACHE_DIR: at('bun') }),
  }
}
