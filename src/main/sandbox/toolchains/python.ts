import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { Tool, User } from './tool.ts'

export function pip({ env, home, config, cache, library, settingIn }: User): Tool {
  const usual = [library('Application Support/pip'), join(config, 'pip'), join(home, '.pip')]
  const found = usual.flatMap((folder) => (folder ? join(folder, 'pip.conf') : [])).find((each) => existsSync(each))
  const file = env['PIP_CONFIG_FILE'] || found
  const keeps = /^\w+\.((extra-|no-)?index(-url)?|trusted-host|find-links|cert|timeout|require-virtualenv)$/
  return {
    reads: [(file && settingIn(file, 'cert')) || []].flat(),
    caches: [{ name: 'pip', folder: env['PIP_CACHE_DIR'] || library('Caches/pip') || join(cache, 'pip') }],
    fetches: /\bpip3? install\b/,
    settings: file ? [{ file, format: 'lines', keeps, config: 'pip/pip.conf' }] : [],
    variables: ({ at, copyOf }) => ({ PIP_CACHE_DIR: at('pip'), PIP_CONFIG_FILE: file && copyOf(file) }),
  }
}

export function uv({ env, config, cache, settingIn }: User): Tool {
  const file = env['UV_CONFIG_FILE'] || join(config, 'uv/uv.toml')
  const folder = env['UV_CACHE_DIR'] || settingIn(file, 'cache-dir') || join(cache, 'uv')
  const keeps =
    /^(pip\.)?(index\.(name|url|default|explicit)|(extra-|no-)?index(-url|-strategy)?|find-links|offline|native-tls|allow-insecure-host|python-(preference|downloads)|exclude-newer|resolution|prerelease)$/
  return {
    caches: [{ name: 'uv', folder }],
    fetches: /\buvx?\b/,
    settings: [
      { file, format: 'toml', keeps, config: 'uv/uv.toml' },
      { file: join(config, 'uv/.python-version'), format: 'lines', keeps: /^[\w.@+-]+$/, config: 'uv/.python-version' },
    ],
    variables: ({ at, copyOf }) => ({
      UV_CACHE_DIR: at('uv'),
      UV_TOOL_DIR: at('uv-tools'),
      UV_TOOL_BIN_DIR: at('bin'),
      UV_PYTHON_BIN_DIR: at('bin'),
      UV_CONFIG_FILE: env['UV_CONFIG_FILE'] && copyOf(file),
      // A hard link cannot cross from the cache's mount to the project's.
      UV_LINK_MODE: 'copy',
    }),
  }
}

/** A virtual environment links to its Python, so those that the user has stay at their path. */
export function pythonsOfUv({ env, data }: User): Tool {
  const folder = env['UV_PYTHON_INSTALL_DIR'] || join(data, 'uv/python')
  const installed = existsSync(folder)
  return {
    caches: [{ name: 'uv-python', folder }],
    variables: ({ at }) => ({ UV_PYTHON_INSTALL_DIR: installed ? folder : at('uv-python') }),
  }
}
