// @ts-nocheck: this runs in whichever Node the project uses.
'use strict'
// Taken now, since tests may replace them.
const { openSync, readFileSync, writeSync } = require('node:fs')
const path = require('node:path')
const { inspect } = require('node:util')
const { stringify } = JSON

const FOLDER = path.dirname(__dirname)
const MAX_MESSAGE_CHARS = 16_000

/** For code that a runner calls, which a fault of ours must not stop. The result log then has no end, which tells. */
exports.safely = (act) =>
  function (...args) {
    try {
      act.apply(this, args)
    } catch {
      faulty = true
    }
  }
let faulty = false

/** True once a runner has started here. Any other in this process is one that a test started. */
exports.taken = false

/** Takes the recording out of the environment, so that the programs which tests start are left alone. */
exports.leaveEnvironment = () => {
  const { env } = process
  const set = (name, value) => (value ? (env[name] = value) : delete env[name])
  for (const [, name, words] of readFileSync(path.join(FOLDER, 'options'), 'utf8').matchAll(/^(\w+)=(.*)$/gm))
    if (env[name]?.includes(words)) set(name, env[name].replace(words, '').trim())
  for (const name of ['PATH', 'PYTHONPATH']) {
    const kept = env[name]?.split(path.delimiter).filter((entry) => !entry.includes(path.basename(FOLDER)))
    set(name, kept?.join(path.delimiter))
  }
}

exports.describe = (error) => {
  if (typeof error?.message !== 'string') return typeof error === 'string' ? error : inspect(error)
  const stack = String(error.stack ?? '').replace(/^ +at .*\bnode:.*\n?/gm, '')
  return stack.includes(error.message) ? stack : `${error.message}\n${stack}`
}

exports.sayWatching = (runner) => writeSync(2, `\nWarrant: ${runner} is in watch mode, and does not end by itself.\n`)

exports.newResultLog = (kind) => path.join(FOLDER, 'reports', `${kind}.${Date.now()}.${process.pid}.${Math.random()}`)

/** Writes at once, so that what was known survives a kill. */
exports.openResultLog = (file) => {
  const descriptor = openSync(file, 'a')
  const write = exports.safely((entry) => writeSync(descriptor, `${stringify(entry)}\n`))
  const clip = (message) => message.slice(0, MAX_MESSAGE_CHARS)
  return {
    test: (names, file, status, message = '') =>
      write({ name: names.join(' > '), file: file ?? null, status, message: clip(message) }),
    broken: (file, message) => write({ broken: file ?? null, message: clip(message) }),
    end: (whole = true) => write({ end: whole && !faulty }),
  }
}
