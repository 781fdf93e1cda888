import { isInside } from '../../system/paths.ts'

function parse(text) {
  const open = [[]]
  for (const [token] of text.matchAll(/[()]|#?"[^"]*"|[^\s()]+/g)) {
    if (token === '(') open.push([])
    else if (token === ')') open.at(-2).push(open.pop())
    else open.at(-1).push(token.replace(/^#?"|"$/g, ''))
  }
  if (open.length !== 1) throw new Error('unbalanced parentheses')
  return open[0]
}

/**
 * Reads a profile as Seatbelt is reported to: rules that name the operation come before those with a wildcard, and
 * among each the last match decides. It is a model, and says nothing of whether macOS accepts the profile.
 */
export function judgeBy({ text, parameters }) {
  const rules = parse(text).toReversed()
  function valueOf(term) {
    if (typeof term === 'string') return term
    const value = { TERMINAL: '/dev/ttys001', ...parameters }[term[1]]
    if (value === undefined) throw new Error(`no parameter ${term[1]}`)
    return value
  }

  function matches([filter, ...terms], subject) {
    const { path = '', port, protocol, type, extension, service } = subject
    switch (filter) {
      case 'subpath':
        return isInside(valueOf(terms[0]), path)
      case 'literal':
        return valueOf(terms[0]) === path
      case 'regex':
        return new RegExp(terms[0]).test(path)
      case 'vnode-type':
        return terms[0] === type
      case 'extension':
        return terms[0] === extension
      case 'global-name':
        return terms[0] === service
      case 'sysctl-name':
        return terms[0] === subject.fact
      case 'sysctl-name-prefix':
        return subject.fact.startsWith(terms[0])
      case 'xpc-service-name-prefix':
        return false
      case 'require-all':
        return terms.every((term) => matches(term, subject))
      case 'local':
      case 'remote':
        if (terms[0] === 'unix-socket') return matches(terms[1], subject)
        return (
          ['ip', protocol].includes(terms[0]) && [`${subject.host}:*`, `${subject.host}:${port}`].includes(terms[1])
        )
      default:
        throw new Error(`unknown filter ${filter}`)
    }
  }

  function ruleFor(operation, subject) {
    for (const name of [operation, operation.replace(/-\w+$/, '*'), 'default']) {
      const rule = rules.find((terms) => {
        const filters = terms.filter((term) => Array.isArray(term) && term[0] !== 'with')
        return terms.includes(name) && (filters.length === 0 || filters.some((filter) => matches(filter, subject)))
      })
      if (rule) return rule
    }
    throw new Error('the profile has no default')
  }

  const allows = (operation, subject = {}) => ruleFor(operation, subject)[0] === 'allow'
  const seemsMissing = (operation, subject) => ruleFor(operation, subject).some((term) => `${term}` === 'with,errno,2')
  return Object.assign(allows, { seemsMissing })
}
