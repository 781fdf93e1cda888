import { expect, test } from 'vitest'
import { inlineKey, inlineTests } from './inline-tests.ts'

const rust = `//! \`\`\`
//! assert!(true);
//! \`\`\`
/// Adds.
/// \`\`\`
/// assert_eq!(calc::sum(2, 3), 5);
/// \`\`\`
pub fn sum<'a>(a: [i32; 2]) -> i32 { 0 }
impl<T: Clone> Pair<T> {
    /// \`\`\`
    /// first();
    /// \`\`\`
    pub const fn first() {}
}
#[cfg(test)]
mod tests {
    fn helper() { let _ = ('}', r#"}"#, "#[test] fn no() {"); }
    #[test]
    fn adds() { assert_eq!(sum(2, 3), 5); }
    #[tokio::test]
    async fn waits() { if true { } }
}`
const python = `""">>> 1\n1\n"""
class Cart:
    def total(self):
        """Adds.

        >>> total(2, 3)  # five
        5
        """
def plain():
    "def no():"
`

test.for([
  [
    'src/lib.rs',
    rust,
    [
      'src/lib.rs - (line 1)',
      'src/lib.rs - sum (line 5)',
      'src/lib.rs - Pair<T>::first',
      'a::tests::adds',
      'tests::waits',
    ],
  ],
  ['calc.py', python, ['calc', 'calc.py::calc.Cart.total']],
])("the tests in %s are found by the runner's names", ([path, text, names]) => {
  const tests = inlineTests(path, text)
  expect(names.map((name) => inlineKey(tests, name))).toEqual([...tests.keys()])
  expect(inlineKey(tests, 'other::adds')).toBeUndefined()
})

test.for([
  ['a.rs', 'fn adds() { assert_eq!(sum(2, 3), 5); }', 'fn adds() {\n// why\nassert_eq!(\nsum(2,3),\n5,\n);\n}', []],
  ['a.rs', 'Adds.', 'Sums.', []],
  ['a.rs', '!(sum(2, 3), 5)', '!(sum(2, 3), -1)', ['tests::adds']],
  ['a.rs', '    #[test]\n', '#[test] #[should_panic]', ['tests::adds']],
  ['a.rs', 'Adds.\n/// ```', 'Adds.\n/// ```no_run', ['sum']],
  ['a.py', '# five', '# 5', []],
  ['a.py', '# five', '# doctest: +SKIP', ['Cart.total']],
])('in %s, replacing %j with %j changes the tests %j', ([path, from, to, changed]) => {
  const text = path === 'a.rs' ? rust : python
  const [old, present] = [inlineTests(path, text), inlineTests(path, text.replace(from, to))]
  expect([...old.keys()].filter((key) => old.get(key) !== present.get(key))).toEqual(changed)
})
