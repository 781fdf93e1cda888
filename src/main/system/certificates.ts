import { attempt } from './attempt.ts'

let trusted = false

/**
 * Adds the system's certificate authorities to Node's own, for networks that inspect TLS. Reading them takes a tenth
 * of a second or more, so call it just before a connection that may need them.
 */
export function trustSystemCertificates(): void {
  if (trusted) return
  trusted = true
  const tls = process.getBuiltinModule('node:tls')
  // If the system's store cannot be read, Node's own still serve.
  attempt(() => tls.setDefaultCACertificates([...tls.getCACertificates(), ...tls.getCACertificates('system')]))
}

/** Plain HTTP to another machine may be redirected to HTTPS, or go through a proxy that speaks it. */
export function prepareToFetch(url: string | URL): void {
  if (!/^http:\/\/(localhost|127\.0\.0\.1|\[::1\])([:/]|$)/.test(String(url))) trustSystemCertificates()
}
