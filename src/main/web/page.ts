import type { IncomingMessage } from 'node:http'
import { MIMEType } from 'node:util'
import { legacyHookDecode } from '@exodus/bytes/encoding.js'
import sniff from 'html-encoding-sniffer'
import { Refusal } from '../../shared/errors.ts'
import { attempt } from '../system/attempt.ts'
import { convert } from './convert.ts'
import { bodyOf, Visit, type VisitOptions } from './request.ts'
import { oneLine } from './sources.ts'

const MOST_REDIRECTS = 10
const REDIRECTS = [301, 302, 303, 307, 308]
const ACCEPT = 'text/markdown, text/html;q=0.9, text/*;q=0.8, application/json;q=0.8, */*;q=0.1'
const HTML = ['text/html', 'application/xhtml+xml']
const TEXT = /^text\/|^application\/(.+\+|x-)?(json|ndjson|xml|yaml|toml|javascript|typescript|sh)$/

/** `url` is where the redirects ended. */
export interface Page {
  url: string
  title: string
  text: string
}

type Answer = { location: string } | { html: boolean; text: string }

export function webAddress(text: string, base?: URL): URL {
  const url = URL.parse(text, base?.href)
  const subject = base ? `${base.href} redirects to an address that` : 'the address'
  if (!url || !/^https?:$/.test(url.protocol)) throw new Refusal(`${subject} does not start with http:// or https://.`)
  if (url.username || url.password) throw new Refusal(`${subject} holds a user name or password, which is never sent.`)
  url.hash = ''
  return url
}

async function read(response: IncomingMessage): Promise<Answer> {
  const { statusCode: status = 0, headers } = response
  // Node reads a header as Latin-1, and browsers read this one as UTF-8.
  if (REDIRECTS.includes(status) && headers.location)
    return { location: Buffer.from(headers.location, 'latin1').toString() }
  if (status < 200 || status > 299) throw new Refusal(`the server answered ${status}`)
  const type = attempt(() => new MIMEType(headers['content-type'] ?? ''))
  if (!type) throw new Refusal('the server does not say what type it is')
  const { essence, params } = type
  const html = HTML.includes(essence)
  if (!html && !TEXT.test(essence))
    throw new Refusal(`it is ${essence}, and only HTML and text can be read. A command can download it`)
  const bytes = await bodyOf(response)
  // As XML, the sniffer heeds only the byte-order mark and the header.
  const hints = { transportLayerEncodingLabel: params.get('charset') ?? undefined, defaultEncoding: 'UTF-8' }
  return { html, text: legacyHookDecode(bytes, sniff(bytes, { ...hints, xml: essence !== 'text/html' })) }
}

/** HTML comes as Markdown, and other text as it is. Every hop is authorized before its name is looked up. */
export async function fetchPage(first: URL, options: VisitOptions): Promise<Page> {
  const visit = new Visit(options)
  let url = first
  for (let hops = 0; hops <= MOST_REDIRECTS; hops++) {
    const answer = await visit.get(url, { accept: ACCEPT }, read)
    if ('location' in answer) url = webAddress(answer.location, url)
    else {
      const { title, text } = answer.html
        ? await convert(answer.text, url.href, options.signal)
        : { ...answer, title: '' }
      return { url: url.href, title: oneLine(title), text }
    }
  }
  throw new Refusal(`${first.href} redirects more than ${MOST_REDIRECTS} times.`)
}
