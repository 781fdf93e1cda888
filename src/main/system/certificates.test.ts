import { execFile, execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { createServer } from 'node:https'
import { promisify } from 'node:util'
import { expect, onTestFinished, test } from 'vitest'
import { scratch } from '../../../test/scratch.ts'
import { findProgram } from './programs.ts'

// On Linux, SSL_CERT_FILE names the system's store, which Node by itself does not read.
test.runIf(process.platform === 'linux' && findProgram('openssl'))(
  'a server is trusted once the system trusts its authority',
  async () => {
    const files = scratch()
    const request = 'req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1'
    execFileSync('openssl', `${request} -keyout key -out cert`.split(' '), { cwd: files.project, stdio: 'ignore' })
    const server = createServer({ key: files.read('key'), cert: files.read('cert') }, (_, reply) => reply.end('served'))
    onTestFinished(() => void server.close())
    await once(server.listen(0, '127.0.0.1'), 'listening')

    const script = `import { prepareToFetch } from '${import.meta.dirname}/certificates.ts'
      const url = 'https://127.0.0.1:${server.address().port}/'
      const get = () => fetch(url).then((answer) => answer.text(), (error) => error.cause.code)
      const before = await get()
      prepareToFetch(url)
      console.log(before, await get())`
    const env = { SSL_CERT_FILE: files.at('cert'), SSL_CERT_DIR: files.at('none') }
    const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], { env })
    expect(stdout).toBe('DEPTH_ZERO_SELF_SIGNED_CERT served\n')
  },
)
