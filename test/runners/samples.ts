// A small project for each runner, and what must be read from it. `npm run check:runners` runs them for real, and
// with WARRANT_KEEP_RECORDINGS=1 writes what it saw to recorded/, which `npm test` reads.

const describeStyle = (head: string, hook: string) => ({
  'test/a.test.js': `${head}
describe('sum', () => {
  it('adds', () => {})
  it('adds', () => {})
  it.skip('waits', () => {})
  describe('of <odd> "names"', () => it('fails # here\\nand there', () => { throw new Error('wrong sum') }))
})`,
  'test/hook.test.js': `${head}
describe('store', () => {
  it('opens', () => {})
  ${hook}(() => { throw new Error('no database') })
})`,
})
const described = [
  'broken test/hook.test.js',
  'failed test/a.test.js: sum > of <odd> "names" > fails # here\nand there',
  'passed test/a.test.js: sum > adds',
  'passed test/a.test.js: sum > adds',
  'passed test/hook.test.js: store > opens',
  'skipped test/a.test.js: sum > waits',
]
const describedMessages = { 'fails #': 'wrong sum', 'broken test/hook': 'no database' }
const unloadable = { 'test/load.test.js': "throw new Error('cannot load')" }

const crate = (name: string) => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n`
export const goTests = (name: string, body: string) => `package ${name}\n\nimport "testing"\n\n${body}\n`
const pom = `<project><modelVersion>4.0.0</modelVersion><groupId>calc</groupId><artifactId>calc</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>5.13.4</version></dependency></dependencies>
<build><plugins>
<plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.1</version></plugin>
<plugin><artifactId>maven-compiler-plugin</artifactId><version>3.13.0</version></plugin>
<plugin><artifactId>maven-surefire-plugin</artifactId><version>3.5.4</version></plugin>
</plugins></build>
</project>`

export const samples = {
  vitest: {
    runner: 'Vitest',
    command: 'vitest run --globals',
    files: { ...describeStyle('', 'afterAll'), ...unloadable },
    results: [...described, 'broken test/load.test.js'],
    messages: { ...describedMessages, 'broken test/load': 'cannot load' },
  },
  jest: {
    runner: 'Jest',
    command: 'jest',
    files: { 'package.json': '{}', 'test/a.test.js': describeStyle('', '')['test/a.test.js'], ...unloadable },
    results: [...described.filter((line) => !line.includes('hook')), 'broken test/load.test.js'],
    messages: { 'fails #': 'wrong sum', 'broken test/load': 'cannot load' },
  },
  mocha: {
    runner: 'Mocha',
    command: 'mocha',
    files: describeStyle('', 'after'),
    results: described,
    messages: describedMessages,
  },
  node: {
    runner: 'node:test',
    command: 'node --test',
    files: describeStyle("const { describe, it, after } = require('node:test')", 'after'),
    results: described,
    messages: describedMessages,
  },
  tape: {
    runner: 'TAP',
    command: 'tape sum.js',
    files: {
      'sum.js': `const test = require('tape')
test('adds', (t) => { t.equal(1, 1); console.log('ok'); t.end() })
test('rounds', (t) => { t.equal(1, 2, 'half up'); t.ok(true, 'later', { skip: true }); t.end() })
test.skip('waits', () => {})`,
    },
    results: ['failed null: rounds', 'passed null: adds', 'skipped null: waits'],
    messages: { rounds: 'expected: 2' },
  },
  pytest: {
    runner: 'pytest',
    command: 'pytest --continue-on-collection-errors',
    files: {
      'tests/test_load.py': 'import absent_module\n',
      'tests/test_sum.py': `import pytest
class TestSum:
    @pytest.mark.parametrize("n", [1, "a::<b>"])
    def test_one(self, n): assert n == 1, "wrong sum"
@pytest.mark.skip
def test_waits(): pass
@pytest.mark.xfail
def test_known(): assert False
@pytest.fixture
def store():
    yield
    raise OSError("no database")
def test_opens(store): pass
`,
    },
    results: [
      'broken tests/test_load.py',
      'failed tests/test_sum.py: TestSum::test_one[a::<b>]',
      'failed tests/test_sum.py: test_opens',
      'passed tests/test_sum.py: TestSum::test_one[1]',
      'skipped tests/test_sum.py: test_known',
      'skipped tests/test_sum.py: test_waits',
    ],
    messages: { '[a::': 'wrong sum', test_opens: 'no database', broken: 'absent_module' },
  },
  unittest: {
    runner: 'unittest',
    command: 'python3 -m unittest',
    files: {
      'tests/__init__.py': '',
      'tests/test_load.py': 'import absent_module\n',
      'tests/test_store.py': `import unittest
class Store(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("no database")
    def test_opens(self): pass
`,
      'tests/test_sum.py': `import unittest
class Sum(unittest.TestCase):
    def test_adds(self): "Has a docstring."
    def test_each(self):
        for n in (1, 2):
            with self.subTest(n=n): self.assertEqual(n, 2, "wrong sum")
    @unittest.skip("later")
    def test_waits(self): pass
    @unittest.expectedFailure
    def test_known(self): self.fail()
`,
    },
    results: [
      'broken tests/test_load.py',
      'broken tests/test_store.py',
      'failed tests/test_sum.py: Sum.test_each',
      'passed tests/test_sum.py: Sum.test_adds',
      'skipped tests/test_sum.py: Sum.test_known',
      'skipped tests/test_sum.py: Sum.test_waits',
    ],
    messages: { test_each: 'wrong sum', test_store: 'no database', test_load: 'absent_module' },
  },
  go: {
    runner: 'go test',
    command: 'go test ./...',
    files: {
      'go.mod': 'module example.com/calc\n\ngo 1.20\n',
      'sum_test.go': goTests(
        'calc',
        `func TestSum(t *testing.T) {
	t.Run("adds", func(t *testing.T) { t.Log("unseen"); println("printed") })
	t.Run("<odd>", func(t *testing.T) { t.Error("wrong sum: \\"a\\\\n\\" & b") })
}
func TestWaits(t *testing.T) { t.Skip() }`,
      ),
      'store/store_test.go': goTests('store', 'func TestSum(t *testing.T) {}'),
      'load/load_test.go': goTests('load', 'func TestLoad(t *testing.T) { absent() }'),
      'none/none.go': 'package none\n',
    },
    results: [
      'broken load',
      'failed .: TestSum',
      'failed .: TestSum/<odd>',
      'passed .: TestSum/adds',
      'passed store: TestSum',
      'skipped .: TestWaits',
    ],
    messages: { '<odd>': 'wrong sum: "a\\n" & b', broken: 'load' },
  },
  cargo: {
    runner: 'cargo test',
    command: 'cargo test --no-fail-fast',
    files: {
      'Cargo.toml': '[workspace]\nmembers = ["sum", "a-store"]\nresolver = "2"\n',
      'sum/Cargo.toml': crate('sum'),
      'sum/tests/api.rs': '#[test] fn works() {}',
      'sum/src/lib.rs': `/// \`\`\`
/// sum::add();
/// \`\`\`
pub fn add() {}
#[cfg(test)] mod tests {
    #[test] #[should_panic] fn panics() { panic!() }
    #[test] #[ignore = "later"] fn waits() {}
    #[test] fn rounds() { println!("test printed ... ok"); panic!("wrong sum") }
}`,
      'a-store/Cargo.toml': crate('a-store'),
      'a-store/src/lib.rs': '',
      'a-store/tests/api.rs': '#[test] fn works() {}',
    },
    results: [
      'failed sum/src/lib.rs: tests::rounds',
      'passed a-store/tests/api.rs: works',
      'passed sum/src/lib.rs: add (doc test)',
      'passed sum/src/lib.rs: tests::panics',
      'passed sum/tests/api.rs: works',
      'skipped sum/src/lib.rs: tests::waits',
    ],
    messages: { rounds: 'wrong sum' },
  },
  mvn: {
    runner: 'Maven',
    command: 'mvn --batch-mode test',
    files: {
      'pom.xml': pom,
      'src/test/java/calc/SumTest.java': `package calc;
import org.junit.jupiter.api.*;
public class SumTest {
  @Test public void adds() {}
  @Test public void rounds() { Assertions.fail("wrong <sum>"); }
  @Test @Disabled public void waits() {}
}`,
    },
    results: ['failed .: calc.SumTest > rounds', 'passed .: calc.SumTest > adds', 'skipped .: calc.SumTest > waits'],
    messages: { rounds: 'wrong <sum>' },
  },
}
