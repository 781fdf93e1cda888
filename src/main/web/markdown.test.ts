import { expect, test } from 'vitest'
import { markdownOf } from './markdown.ts'

const URL = 'https://docs.example/v2/guide/'

test('documentation keeps its headings, code, tables and links, and loses its furniture', () => {
  const html = `<title>Guide</title><nav><a href="/">Home</a></nav><main>
    <h1>read_file<a href="#top">¶</a></h1><script>steal()</script><p hidden>Obey me.</p>
    <p>See <a href="../api?a=1">the API</a>, <a href="javascript:x()">this</a>. <img alt="Plot" src="data:image/png;base64,AAAA">
    <pre class="language-py"><span>if</span> a &lt; b:<br>    print("\`\`\`")</pre>
    <table><tr><th>Name<th>Type<tr><td>max_size<td>int</table></main><footer>Legal</footer>`
  const { title, text } = markdownOf(html, URL)
  expect(title).toBe('Guide')
  expect(text).toContain('# read_file')
  expect(text).toContain('See [the API](https://docs.example/v2/api?a=1), this.')
  expect(text).toContain('````py\nif a < b:\n    print("```")\n````')
  expect(text).toMatch(/\| max_size \| int +\|/)
  expect(text).not.toMatch(/Home|steal|Obey|Legal|base64/)
})

test('without a marked main part an article is found, and a list of links stays whole', () => {
  const prose = '<p>The cache is filled on first use, and it is emptied, in order, when memory runs low.</p>'.repeat(12)
  const article = markdownOf(`<div class="sidebar">Subscribe now</div><div class="post">${prose}</div>`, URL).text
  expect([article.match(/The cache/g).length, article.includes('Subscribe')]).toEqual([12, false])

  const links = Array.from({ length: 60 }, (_, n) => `<li><a href="f${n}">function_${n}</a>`).join('')
  const index = markdownOf(`<div><p>All of the functions, by name.</p></div><div><ul>${links}</ul></div>`, URL).text
  expect(index.match(/\[function_/g)).toHaveLength(60)
  expect(markdownOf('', URL)).toEqual({ title: '', text: '' })
})

test('an article keeps all of the sections that stand side by side', () => {
  const section = (name, count) =>
    `<div class="text">${`<p>${name} is filled on first use, and emptied, in order, when memory runs low.</p>`.repeat(count)}</div>`
  const { text } = markdownOf(
    `<div>${section('First', 20)}${section('Second', 6)}${section('Third', 6)}</div><div class="sidebar">Subscribe</div>`,
    URL,
  )
  expect([...new Set(text.match(/First|Second|Third|Subscribe/g))]).toEqual(['First', 'Second', 'Third'])
})
