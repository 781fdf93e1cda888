import { extname } from 'node:path'

export interface Language {
  /** Names a file of @vscode/tree-sitter-wasm. */
  grammar: string
  extensions: string[]
  /** The kinds of node that may be symbols. `symbols.ts` has the conditions for some of them. */
  symbols: string[]
}

const words = (text: string): string[] => text.trim().split(/\s+/)
const language = (grammar: string, extensions: string, symbols: string): Language => ({
  grammar,
  extensions: words(extensions),
  symbols: words(symbols),
})

const JAVASCRIPT = `function_declaration generator_function_declaration class_declaration method_definition
  variable_declarator field_definition pair assignment_expression export_statement`
const TYPESCRIPT = `${JAVASCRIPT} abstract_class_declaration interface_declaration type_alias_declaration enum_declaration
  internal_module module function_signature method_signature abstract_method_signature public_field_definition`
const CLASSES = 'class_declaration interface_declaration enum_declaration method_declaration'

const LANGUAGES = [
  language('typescript', '.ts .mts .cts', TYPESCRIPT),
  language('tsx', '.tsx', TYPESCRIPT),
  language('javascript', '.js .mjs .cjs .jsx', JAVASCRIPT),
  language('python', '.py .pyi', 'function_definition class_definition assignment'),
  language('go', '.go', 'function_declaration method_declaration method_elem type_spec type_alias const_spec var_spec'),
  language(
    'rust',
    '.rs',
    `function_item function_signature_item struct_item enum_item union_item trait_item impl_item mod_item type_item
    const_item static_item macro_definition`,
  ),
  language('java', '.java', `${CLASSES} record_declaration annotation_type_declaration constructor_declaration`),
  // There is no grammar for C alone, and the one for C++ is built on it.
  language(
    'cpp',
    '.c .h .cc .cpp .cxx .hh .hpp .hxx',
    `function_definition declaration field_declaration class_specifier struct_specifier union_specifier enum_specifier
    namespace_definition type_definition alias_declaration preproc_function_def`,
  ),
  language(
    'c-sharp',
    '.cs',
    `${CLASSES} namespace_declaration struct_declaration record_declaration constructor_declaration property_declaration`,
  ),
  language('ruby', '.rb', 'module class method singleton_method'),
  language('php', '.php', `${CLASSES} trait_declaration function_definition`),
]

export function languageOf(file: string): Language | undefined {
  const extension = extname(file).toLowerCase()
  return LANGUAGES.find(({ extensions }) => extensions.includes(extension))
}
