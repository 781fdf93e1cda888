import path from 'node:path'
import { type Environment, looksSecret } from '../system/environment.ts'

const without = (env: Environment, drop: (name: string, value: string) => boolean): Environment =>
  Object.fromEntries(Object.entries(env).filter(([name, value]) => value !== undefined && !drop(name, value)))

const ELECTRON =
  /^(ELECTRON_|CHROME_DESKTOP$|ORIGINAL_XDG_CURRENT_DESKTOP$|NODE_ENV_ELECTRON|NO_AT_BRIDGE$|FC_FONTATIONS$)/
const NPM_RUN = /^(npm_|INIT_CWD$|NODE$|COLOR$)/
const SHELL_STATE = /^(_|PWD|OLDPWD|SHLVL)$/

/** The user's own environment, without what Electron or `npm start` added on the way here. */
export function userEnvironment(env: Environment): Environment {
  const fromNpm = 'npm_lifecycle_event' in env
  return without(env, (name) => ELECTRON.test(name) || SHELL_STATE.test(name) || (fromNpm && NPM_RUN.test(name)))
}

/** These would make bash run something other than the words that were approved. */
const BASH_HOOKS = /^(CDPATH|BASH_ENV|BASH_FUNC_.*)$/

/** For any command of the agent's: nothing that waits for a person who is not there, and no key of Warrant's. */
export function agentEnvironment(env: Environment, keyNames: string[], tty: boolean): Environment {
  return {
    ...without(env, (name) => keyNames.includes(name) || BASH_HOOKS.test(name)),
    PAGER: 'cat',
    GIT_PAGER: 'cat',
    GH_PAGER: 'cat',
    GIT_EDITOR: 'true',
    PYTHONUNBUFFERED: '1',
    TERM: tty ? 'xterm-256color' : 'dumb',
  }
}

/** These point at folders, sockets and servers of the host, which the sandbox cannot reach. */
const HOST_ONLY =
  /^(npm_config_cache$|SSH_|GPG_|DBUS_|DISPLAY$|WAYLAND_|XAUTHORITY$|XDG_RUNTIME_DIR$|DOCKER_HOST$|TMUX)|_proxy$/i

export interface SandboxPlaces {
  home: string
  temporary: string
  cache: string
  gitConfig: string
  proxyUrl: string | null
}

const NO_PROXY = 'localhost,127.0.0.1,::1,0.0.0.0'

export function sandboxEnvironment(env: Environment, places: SandboxPlaces): Environment {
  const { home, temporary, gitConfig, proxyUrl } = places
  const cache = (name: string): string => path.join(places.cache, name)
  const proxy = proxyUrl && { http_proxy: proxyUrl, https_proxy: proxyUrl, no_proxy: NO_PROXY }
  const visible = without(env, (name, value) => looksSecret(name, value) || HOST_ONLY.test(name))
  return {
    ...visible,
    HOME: home,
    TMPDIR: temporary,
    TMP: temporary,
    TEMP: temporary,
    GIT_CONFIG_GLOBAL: gitConfig,
    XDG_CACHE_HOME: places.cache,
    XDG_CONFIG_HOME: path.join(temporary, '.config'),
    XDG_STATE_HOME: cache('state'),
    npm_config_cache: cache('npm'),
    npm_config_update_notifier: 'false',
    pnpm_config_store_dir: cache('pnpm'),
    YARN_CACHE_FOLDER: cache('yarn'),
    YARN_GLOBAL_FOLDER: cache('yarn-berry'),
    BUN_INSTALL_CACHE_DIR: cache('bun'),
    PIP_CACHE_DIR: cache('pip'),
    UV_CACHE_DIR: cache('uv'),
    UV_TOOL_DIR: cache('uv-tools'),
    // A hard link cannot cross from the cache's mount to the project's.
    UV_LINK_MODE: 'copy',
    CARGO_HOME: cache('cargo'),
    GOPATH: cache('go'),
    GOMODCACHE: cache('go/pkg/mod'),
    GOCACHE: cache('go-build'),
    MAVEN_OPTS: `${visible['MAVEN_OPTS'] ?? ''} -Dmaven.repo.local=${cache('maven')}`.trim(),
    GRADLE_USER_HOME: cache('gradle'),
    ...(proxy && {
      ...proxy,
      ...Object.fromEntries(Object.entries(proxy).map(([name, value]) => [name.toUpperCase(), value])),
      NODE_USE_ENV_PROXY: '1',
    }),
  }
}
