import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { project } from './project.ts'
import { samples } from './samples.ts'
import { has, linkPackages } from './tools.ts'

/** Without what belongs to this machine: paths outside the project, stack frames there, and Java's properties. */
function scrub(text: string, root: string): string {
  return text
    .replaceAll(root, '/project')
    .replaceAll(encodeURI(root), '/project')
    .replace(/<properties>[^]*?<\/properties>/g, '')
    .replace(/ xsi:\w+="[^"]*"| hostname="[^"]*"/g, '')
    .replace(
      /(?<=[\s("']|file:\/\/|\\n)(?:(?:\.\.\/)+|\/(?!project))[\w.@+-]+(?:\/[\w.@+-]+)*\/(?=[\w.-]+)/g,
      '/tools/',
    )
}

function keep(name: string, { root, reports }, output: string): void {
  const read = (folder: string, file: string) => scrub(fs.readFileSync(path.join(folder, file), 'utf8'), root)
  const recorded = {
    output: scrub(output, root),
    written: Object.fromEntries(
      fs.globSync('target/*-reports/*.xml', { cwd: root }).map((file) => [file, read(root, file)]),
    ),
    kept: Object.fromEntries(
      fs.readdirSync(reports()).map((file, n) => [`${file.split('.')[0]}.${n}`, read(reports(), file)]),
    ),
  }
  fs.writeFileSync(path.join(import.meta.dirname, 'recorded', `${name}.json`), `${JSON.stringify(recorded, null, 2)}\n`)
}

for (const [name, { runner, command, files, results, messages }] of Object.entries(samples)) {
  const program = command.split(' ')[0]
  test.runIf(has(program))(`${name} gives a result for each test, and exits and prints as it would`, async () => {
    const [recorded, untouched] = [project(files), project(files)]
    for (const { root } of [recorded, untouched]) if (name === 'tape') linkPackages(root, program)
    const run = await recorded.run(
      command,
      (output) => process.env.WARRANT_KEEP_RECORDINGS && keep(name, recorded, output),
    )
    const plain = await untouched.plain(command)
    expect(run, run.output).toMatchObject({
      runners: [runner],
      problem: null,
      results: results.toSorted(),
      code: plain.code,
    })
    for (const [part, text] of Object.entries(messages)) expect(run.message(part)).toContain(text)
    const lines = (output: string) => output.split('\n').length
    expect(Math.abs(lines(run.output) - lines(plain.output)), `${run.output}\n${plain.output}`).toBeLessThan(4)
  })
}
