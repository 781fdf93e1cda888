import { expect, test } from 'vitest'
import { scratch } from '../../../test/scratch.ts'
import { WarrantHome } from '../config/warrant-home.ts'
import { newFaults } from './new-faults.ts'
import { mapFolder, outlineFile } from './outline.ts'

const { signal } = new AbortController()

const SOURCES = {
  'a.ts': `export interface Shape {\n  area(): number\n}\ntype Id = string\nexport class Box {\n  size = 1\n  grow = (by: number) => {\n    const local = 1\n  }\n  area(\n    unit: string,\n  ): number {\n    return 1\n  }\n}\nexport const LIMIT = 3\n`,
  'a.tsx': `export const View = ({ a }: Props) => <b>{a}</b>\nexport default function () {\n  return <i />\n}\n`,
  'a.js': `// é😀\nfunction* walk() {}\nexports.run = function (a) {\n}\nconst table = {\n  go() {},\n  n: 1,\n}\n`,
  'a.py': `LIMIT = 3\nclass Box(Base):\n    @property\n    def area(self) -> int:\n        local = 1\n        return local\n\nasync def main():\n    pass\n`,
  'a.go': `package a\ntype Box struct {\n\tn int\n}\nfunc (b *Box) Area() int {\n\tvar local int\n\treturn local\n}\nconst Limit = 3\n`,
  'a.rs': `pub struct Box { n: u8 }\nimpl Shape for Box {\n    fn area(&self) -> u8 {\n        1\n    }\n}\nmacro_rules! twice {\n    () => {};\n}\n`,
  'A.java': `class Box {\n  Box() {}\n  @Override\n  public int area() {\n    return 1;\n  }\n}\nrecord Pair(int a) {}\n`,
  'a.c': `#define MAX(a, b) a\ntypedef struct {\n  int n;\n} box;\nint area(box *b);\nstatic char *name(struct other *o)\n{\n  return 0;\n}\n`,
  'a.cpp': `namespace geo {\ntemplate <class T>\nclass Box {\n  int n;\n  T &get();\n};\nint Box::area() const {\n  Lock guard(mutex);\n}\n}\n`,
  'a.cs': `class Box {\n  public int Area() { return 1; }\n}\n`,
  'a.rb': `module Geo\n  class Box\n    def area(unit)\n      1\n    end\n  end\nend\n`,
  'a.php': `<?php\nclass Box {\n  function area() { return 1; }\n}\n`,
}

test('an outline gives each symbol with its lines, in every language', async () => {
  const files = scratch()
  let all = ''
  for (const [name, source] of Object.entries(SOURCES)) {
    files.write(name, source)
    all += `${name}\n${(await outlineFile(files.at(name), 4000, signal)).text}\n`
  }
  expect(all).toMatchInlineSnapshot(`
    "a.ts
    1-3 interface Shape
      2-2 area(): number
    4-4 type Id
    5-15 class Box
      7-9 grow = (by: number)
      10-14 area( unit: string, ): number
    16-16 LIMIT
    a.tsx
    1-1 View = ({ a }: Props)
    2-4 export default function ()
    a.js
    2-2 function* walk()
    3-4 exports.run = function (a)
    5-8 table
      6-6 go()
    a.py
    1-1 LIMIT
    2-6 class Box(Base)
      3-6 def area(self) -> int
    8-9 async def main()
    a.go
    2-4 Box struct
    5-8 func (b *Box) Area() int
    9-9 Limit
    a.rs
    1-1 pub struct Box
    2-6 impl Shape for Box
      3-5 fn area(&self) -> u8
    7-9 macro_rules! twice
    A.java
    1-7 class Box
      2-2 Box()
      3-6 @Override public int area()
    8-8 record Pair(int a)
    a.c
    1-1 #define MAX(a, b)
    2-4 typedef box
    5-5 int area(box *b)
    6-9 static char *name(struct other *o)
    a.cpp
    1-10 namespace geo
      2-6 class Box
        5-5 T &get()
      7-9 int Box::area() const
    a.cs
    1-3 class Box
      2-2 public int Area()
    a.rb
    1-7 module Geo
      2-6 class Box
        3-5 def area(unit)
    a.php
    2-4 class Box
      3-3 function area()
    "
  `)
  files.write('b.py', Buffer.from(`\ufeff${SOURCES['a.py'].replaceAll('\n', '\r\n')}`, 'utf16le'))
  expect(await outlineFile(files.at('b.py'), 4000, signal)).toEqual(await outlineFile(files.at('a.py'), 4000, signal))
  await expect(outlineFile(files.at('README.md'), 4000, signal)).rejects.toThrow('does not know the language')
})

test("a folder's map gives up names, and then files, to keep within its budget", async () => {
  const files = scratch()
  for (let n = 0; n < 40; n++)
    files.write(`src/part${n % 2}/file${n}.js`, `function short${n}() {}\nfunction long${n}() {\n}\n`)
  const walk = { folder: files.project, cwd: files.project, warrantHome: new WarrantHome(files.env) }
  const map = async (bytes) => {
    const { text } = await mapFolder(walk, bytes, signal)
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(bytes)
    return text
  }
  expect(await map(4000)).toMatch(/^\.\/\n README.md\nsrc\/part0\/\n file0.js: long0, short0\n[^[]*$/)
  expect(await map(900)).toMatch(/ file9.js: long9\n\[Not all is shown/)
  expect(await map(300)).toMatch(
    /^\.\/ \(1\): README.md\nsrc\/part0\/ \(20\): file0.js.*\nsrc\/part1\/ \(20\): .*\n\[41 files/,
  )
})

test('a parse that is stopped does not spoil the next', async () => {
  const files = scratch()
  files.write('big.js', 'function f() { return [1, 2, 3] }\n'.repeat(30_000))
  files.write('small.js', 'function g() {}\n')
  await expect(outlineFile(files.at('big.js'), 4000, AbortSignal.timeout(20))).rejects.toThrow(/abort/)
  expect((await outlineFile(files.at('small.js'), 4000, signal)).text).toBe('1-1 function g()')
})

test('only the syntax errors that a change adds are reported', async () => {
  const faults = async (path, before, after) =>
    (await newFaults([{ kind: 'rewrite', path, before: Buffer.from(before), after: Buffer.from(after) }], signal)).map(
      ({ fault }) => fault,
    )
  const good = 'function a() {\n  return 1\n}\n\nfunction b() {\n  return 2\n}\n'
  const broken = `${good}const old = (1 + ;\n`
  expect(await faults('a.ts', good, good.replace('return 2', 'return f(2'))).toEqual([expect.stringMatching(/^6: /)])
  expect(await faults('a.ts', good, good.replace('2\n}', '2'))).toEqual([expect.stringMatching(/^[67]: /)])
  expect(await faults('a.ts', broken, `// moved down\n${broken}`)).toEqual([])
  expect(await faults('a.ts', broken, broken.replace('old', 'renamed'))).toEqual([])
  expect(await faults('a.ts', broken, broken.replace('return 1', 'return 1 +* 2'))).toEqual([
    expect.stringMatching(/^2: /),
  ])
  expect(await faults('a.py', 'x = 1\n', 'x = 1\ndef f(:\n    pass\n')).toEqual([expect.stringMatching(/^2: /)])
  expect(await faults('a.c', 'int a;\n', 'int a;\nint f() { return 1 }\n')).toEqual([
    '2: missing ;: int f() { return 1 }',
  ])
  expect(await faults('a.txt', '', '(((')).toEqual([])
  expect(await faults('a.js', '', `(((${' '.repeat(2 ** 20)}`)).toEqual([])
})
