// Loaded into the built program with --import. It kills the process at the n-th change to a file, counted from the
// start of a journal of one kind, or from the start of settling one.
import fs from 'node:fs'
import { flushCompileCache, syncBuiltinESMExports } from 'node:module'

let fuse = JSON.parse(process.env.FUSE)
let count = null
process.on('message', (next) => {
  // Node saves this at a clean exit, which never comes here.
  flushCompileCache()
  process.send({ count })
  ;[fuse, count] = [next, null]
})

process.channel.unref()

let isCounting = false
const kill = () => process.kill(process.pid, 'SIGKILL')

function burn(name, [target, content]) {
  const starts =
    fuse?.kind === 'settling'
      ? name === 'openSync' && content === 'r+'
      : name === 'writeSync' && String(content).startsWith(`o{"kind":"${fuse?.kind}","threadId"`)
  if (starts && count === null) [count, isCounting] = [0, true]
  if (count === null || !isCounting) return false
  if (name === 'rmSync' && target.endsWith('/log')) isCounting = false
  if (count++ !== fuse.at) return false
  // A delay lets the kill fall where no file is changed here: in git, or in the database.
  if (fuse.ms) setTimeout(kill, fuse.ms)
  return !fuse.ms
}

const handle = await fs.promises.open(import.meta.filename)
await handle.close()
for (const [instance, names] of [
  [fs, ['openSync', 'writeSync', 'writeFileSync', 'rmSync']],
  [fs.promises, ['writeFile', 'rename', 'unlink', 'rm', 'rmdir', 'mkdir', 'symlink']],
  [Object.getPrototypeOf(handle), ['write', 'writeFile', 'truncate', 'chmod']],
]) {
  for (const name of names) {
    const real = instance[name]
    instance[name] = function (...args) {
      if (burn(name, args)) {
        // The system, too, can end a write in its middle.
        if (name === 'write') fs.writeSync(this.fd, args[0], args[1], args[2] >> 1, args[3])
        kill()
      }
      return real.apply(this, args)
    }
  }
}
syncBuiltinESMExports()
