import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { onTestFinished } from 'vitest'
import { bash } from './bash.ts'

function isSubprocess(pid) {
  const parent = /^PPid:\s(\d+)/m.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1]
  return fs.readFileSync(`/proc/${parent}/cmdline`, 'utf8').endsWith('\0warrant-runner\0')
}

/** The folders and files of the first repository that this process made. Writing them again is quicker than git. */
let template

function readTemplate(git) {
  const names = fs.readdirSync(git, { recursive: true }).filter((name) => !name.endsWith('.sample'))
  const isFolder = (name) => fs.statSync(path.join(git, name)).isDirectory()
  return {
    folders: names.filter(isFolder),
    files: names.filter((name) => !isFolder(name)).map((name) => [name, fs.readFileSync(path.join(git, name))]),
  }
}

/** A home folder with one git project in it, removed when the test ends. */
export function scratch() {
  // Away from /tmp where possible, since the sandbox has its own.
  const root = fs.realpathSync(
    fs.mkdtempSync(path.join(fs.existsSync('/var/tmp') ? '/var/tmp' : os.tmpdir(), 'warrant-test-')),
  )
  onTestFinished(() => fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 }))
  const home = path.join(root, 'home')
  const project = path.join(home, 'code', 'project')
  const env: Record<string, string> = {
    PATH: `${path.dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin`,
    HOME: home,
    SHELL: '/bin/bash',
    LANG: 'C.UTF-8',
    WARRANT_LOCAL_SERVERS: '',
    WARRANT_HOME: path.join(home, '.warrant'),
  }

  /** Names are relative to the project; `~/` is the home folder. */
  const at = (name: string) => path.resolve(project, name.replace(/^~/, home))
  const files = {
    at,
    exists: (name: string) => fs.existsSync(at(name)),
    read: (name: string) => fs.readFileSync(at(name), 'utf8'),
    write(name: string, content: string | Uint8Array, mode?: number) {
      fs.mkdirSync(path.dirname(at(name)), { recursive: true })
      fs.writeFileSync(at(name), content, { mode })
    },
    /** Runs a command as the user would, outside any sandbox. */
    sh: (command: string) => bash(['-c', command], project, env),
  }
  files.write('~/.gitconfig', '[user]\nname = Test\nemail = test@example.invalid\n')
  files.write('README.md', 'A project.\n')
  if (!template) {
    files.sh('git init -q -b main . && git add . && git commit -qm first')
    template = readTemplate(at('.git'))
    fs.rmSync(at('.git'), { recursive: true })
  }
  for (const name of template.folders) fs.mkdirSync(at(`.git/${name}`), { recursive: true })
  for (const [name, bytes] of template.files) fs.writeFileSync(at(`.git/${name}`), bytes)

  /** The ids of the processes that work in these folders, but for the engine's subprocesses, which can come at any moment. */
  const processes = () =>
    fs.readdirSync('/proc').filter((pid) => {
      try {
        return /^\d+$/.test(pid) && fs.readlinkSync(`/proc/${pid}/cwd`).startsWith(root) && !isSubprocess(pid)
      } catch {
        return false
      }
    })

  return { root, home, project, env, processes, ...files }
}
