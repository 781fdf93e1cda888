// How each agent is set up in a scratch home, and the command line that gives it one task.
import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { profileFlags } from '../load/profile.js'

export const PINNED = { '@openai/codex': '0.177.3', '@mariozechner/pi-coding-agent': '0.73.1' }
const MODEL = 'gpt-5.5'
const TASK = 'Do the task.'

export function installPeers(folder) {
  const isThere = ([name, version]) => {
    const manifest = path.join(folder, 'node_modules', name, 'package.json')
    return existsSync(manifest) && JSON.parse(readFileSync(manifest, 'utf8')).version === version
  }
  const wanted = Object.entries(PINNED)
  if (wanted.every(isThere)) return
  console.error(`Installing the peers into ${folder}`)
  const specs = wanted.map((pin) => pin.join('@'))
  execFileSync('npm', ['install', '--prefix', folder, '--save-exact', '--ignore-scripts', ...specs], {
    stdio: ['ignore', 'ignore', 'inherit'],
  })
}

function write(file, text) {
  mkdirSync(path.dirname(file), { recursive: true })
  writeFileSync(file, text)
}

function warrant({ url, steps }) {
  const launcher = path.join(import.meta.dirname, '../../bin/warrant.js')
  const model = ['--base-url', url, '--api', 'responses', '--model', MODEL]
  // The whole history is to be sent each time, as the peers send it.
  const room = ['--max-steps', String(steps + 2), '--context-window', '4000000']
  return { argv: [process.execPath, ...profileFlags, launcher, 'exec', '--json', ...model, ...room, TASK] }
}

function codex({ url, home, peers }) {
  const online = ['plugins', 'remote_plugin', 'apps', 'api_key_model_discovery', 'daemon_auto_start', 'daemon_updates']
  const settings = {
    model: MODEL,
    model_provider: 'bench',
    'model_providers.bench.name': 'bench',
    'model_providers.bench.base_url': url,
    'model_providers.bench.wire_api': 'responses',
    sandbox_mode: 'workspace-write',
    approval_policy: 'never',
    check_for_update_on_startup: false,
    'analytics.enabled': false,
    'feedback.enabled': false,
    ...Object.fromEntries(['', 'metrics_', 'trace_'].map((kind) => [`otel.${kind}exporter`, 'none'])),
    ...Object.fromEntries(online.map((feature) => [`features.${feature}`, false])),
  }
  const lines = Object.entries(settings).map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`)
  write(path.join(home, '.codex/config.toml'), lines.join(''))
  // The program itself, so that Codex is not charged for npm's wrapper around it.
  const target = `${process.arch === 'arm64' ? 'aarch64' : 'x86_64'}-unknown-linux-musl`
  const program = path.join(peers, `node_modules/@openai/codex-linux-${process.arch}/vendor`, target, 'bin/codex')
  return { argv: [program, 'exec', '--json', TASK] }
}

function pi({ url, home, peers }) {
  const models = [{ id: MODEL, reasoning: true, contextWindow: 272_000 }]
  const bench = { api: 'openai-responses', baseUrl: url, apiKey: 'none', models }
  write(path.join(home, '.pi/agent/models.json'), JSON.stringify({ providers: { bench } }))
  const program = path.join(peers, 'node_modules/.bin/pi')
  return {
    argv: [process.execPath, program, '--provider', 'bench', '--model', MODEL, '--print', TASK],
    env: { PI_OFFLINE: '1', PI_SKIP_VERSION_CHECK: '1', PI_TELEMETRY: '0' },
  }
}

export const agents = { warrant, codex, pi }
