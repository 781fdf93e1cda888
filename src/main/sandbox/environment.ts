import path from 'node:path'
import { asSystemReads, type Environment, looksSecret } from '../system/environment.ts'

const without = (env: Environment, drop: (name: string, value: string) => boolean): Environment =>
  Object.fromEntries(Object.entries(env).filter(([name, value]) => value !== undefined && !drop(name, value)))

const ELECTRON =
  /^(ELECTRON_|CHROME_DESKTOP$|ORIGINAL_XDG_CURRENT_DESKTOP$|NODE_ENV_ELECTRON|NO_AT_BRIDGE$|FC_FONTATIONS$)/
const NPM_RUN = /^(npm_|INIT_CWD$|NODE$|COLOR$)/
const SHELL_STATE = /^(_|PWD|OLDPWD|SHLVL)$/

/** The user's own environment, without what Electron or `npm start` added on the way here. */
export function userEnvironment(env: Environment): Environment {
  const fromNpm = 'npm_lifecycle_event' in env
  return asSystemReads(
    without(env, (name) => ELECTRON.test(name) || SHELL_STATE.test(name) || (fromNpm && NPM_RUN.test(name))),
  )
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

/** After the user's own folders. */
export function withOnPath(env: Environment, folders: string[]): Environment {
  return env['PATH'] === undefined ? env : { ...env, PATH: [env['PATH'], ...folders].join(path.delimiter) }
}

/** These point at folders, sockets and servers of the host, which the sandbox cannot reach. */
const HOST_ONLY = /^(SSH_|GPG_|DBUS_|DISPLAY$|WAYLAND_|XAUTHORITY$|XDG_RUNTIME_DIR$|DOCKER_HOST$|TMUX)|_proxy$/i

export interface SandboxPlaces {
  home: string
  temporary: string
  cache: string
  gitConfig: string
  proxyUrl: string | null
  /** Replace the user's own, however those are spelled. */
  ofTools?: Environment
}

const NO_PROXY = 'localhost,127.0.0.1,::1,0.0.0.0'

export function sandboxEnvironment(env: Environment, places: SandboxPlaces): Environment {
  const { home, temporary, gitConfig, proxyUrl } = places
  const replaced = new Set(Object.keys(places.ofTools ?? {}).map((name) => name.toLowerCase()))
  const proxy = proxyUrl && { http_proxy: proxyUrl, https_proxy: proxyUrl, no_proxy: NO_PROXY }
  const visible = without(
    env,
    (name, value) => looksSecret(name, value) || HOST_ONLY.test(name) || replaced.has(name.toLowerCase()),
  )
  return {
    ...visible,
    HOME: home,
    TMPDIR: temporary,
    TMP: temporary,
    TEMP: temporary,
    GIT_CONFIG_GLOBAL: gitConfig,
    XDG_CACHE_HOME: places.cache,
    XDG_CONFIG_HOME: path.join(temporary, '.config'),
    XDG_STATE_HOME: path.join(places.cache, 'state'),
    ...without(places.ofTools ?? {}, () => false),
    ...(proxy && {
      ...proxy,
      ...Object.fromEntries(Object.entries(proxy).map(([name, value]) => [name.toUpperCase(), value])),
      NODE_USE_ENV_PROXY: '1',
    }),
  }
}
