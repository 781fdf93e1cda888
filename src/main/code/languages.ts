import { extname } from 'node:path'
import { byName } from '../shell/words.ts'

/** The grammar's file in @vscode/tree-sitter-wasm, and the kinds of node that may be symbols. */
export type Language = [grammar: string, symbols: string]

const JAVASCRIPT = `function_declaration generator_function_declaration class_declaration method_definition
  variable_declarator field_definition pair assignment_expression export_statement`
const TYPESCRIPT = `${JAVASCRIPT} abstract_class_declaration interface_declaration type_alias_declaration enum_declaration
  internal_module module function_signature method_signature abstract_method_signature public_field_definition`
const RUST = `function_item function_signature_item struct_item enum_item union_item trait_item impl_item mod_item
  type_item const_item static_item macro_definition`
const CPP = `function_definition declaration field_declaration class_specifier struct_specifier union_specifier
  enum_specifier namespace_definition type_definition alias_declaration preproc_function_def`
const CLASSES = 'class_declaration interface_declaration enum_declaration method_declaration'
const RECORDS = 'record_declaration constructor_declaration'

const LANGUAGES = byName<Language>({
  '.ts .mts .cts': ['typescript', TYPESCRIPT],
  '.tsx': ['tsx', TYPESCRIPT],
  '.js .mjs .cjs .jsx': ['javascript', JAVASCRIPT],
  '.py .pyi': ['python', 'function_definition class_definition assignment'],
  '.go': ['go', 'function_declaration method_declaration method_elem type_spec type_alias const_spec var_spec'],
  '.rs': ['rust', RUST],
  '.java': ['java', `${CLASSES} ${RECORDS} annotation_type_declaration`],
  // There is no grammar for C alone, and the one for C++ is built on it.
  '.c .h .cc .cpp .cxx .hh .hpp .hxx': ['cpp', CPP],
  '.cs': ['c-sharp', `${CLASSES} ${RECORDS} namespace_declaration struct_declaration property_declaration`],
  '.rb': ['ruby', 'module class method singleton_method'],
  '.php': ['php', `${CLASSES} trait_declaration function_definition`],
})

export const languageOf = (file: string): Language | undefined => LANGUAGES.get(extname(file).toLowerCase())
