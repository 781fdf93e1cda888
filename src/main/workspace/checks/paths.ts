/** Each takes a path with forward slashes, relative to its folder. */
const anyOf = (...patterns: RegExp[]) => {
  const pattern = new RegExp(patterns.map(({ source }) => source).join('|'))
  return (path: string): boolean => pattern.test(`/${path}`)
}

export const isTestFile = anyOf(
  /\/([Tt]ests?|__tests__|__mocks__|__snapshots__|specs?|e2e|testdata|[^/]+\.Tests?)\//,
  /[._-](test|spec|cy)s?(\.fixture|-d)?\.\w+$/,
  /\/(test[_-][^/]+|tests?)\.\w+$/,
  /[a-z\d](Tests?|Spec|IT)\.(java|kt|scala|groovy|cs|fs|swift|php)$/,
  /\.(snap|bats|feature)$/,
)

/** A change here can change what a check does. */
export const definesChecks = anyOf(
  /\/(package\.json|deno\.jsonc?|turbo\.json|nx\.json|bunfig\.toml|\.npmrc|pnpm-workspace\.yaml|biome\.jsonc?)$/,
  /\/[tj]sconfig[^/]*\.json$/,
  /\/(vite|vitest|jest|playwright|cypress|karma|ava|babel|eslint|oxlint|prettier|stylelint|webpack)\.(config|conf|workspace|setup)\.[^/]+$/,
  /\/\.(eslint|oxlint|oxfmt|prettier|stylelint|mocha|nyc|c8|babel|pylint|coverage|shellcheck)(rc[^/]*|ignore)$/,
  /\/(pyproject\.toml|setup\.(cfg|py)|\.?(pytest|tox|mypy|ruff)\.(ini|toml)|(conftest|noxfile)\.py|pyrightconfig\.json|\.flake8|\.pre-commit-config\.yaml)$/,
  /\/(Cargo\.toml|\.?(clippy|rustfmt)\.toml|\.cargo\/config\.toml|nextest\.toml|go\.(mod|work)|\.golangci\.\w+)$/,
  /\/((GNUm|[Mm])akefile|[Jj]ustfile|Taskfile\.ya?ml|CMakeLists\.txt|meson\.build|BUILD(\.bazel)?|build\.zig)$/,
  /\/((build|settings)\.gradle(\.kts)?|gradlew|mvnw|pom\.xml|build\.sbt|Package\.swift|pubspec\.yaml|mix\.exs)$/,
  /\/(Gemfile|Rakefile|\.rspec|\.rubocop\.yml|composer\.json|(phpunit\.xml|phpstan\.neon)(\.dist)?)$/,
  /\.(mk|csproj|fsproj|sln)$/,
)

/** What checks write by themselves. */
export const looksGenerated = anyOf(
  /\/(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.(work\.)?sum|Package\.resolved)$/,
  /\.(lockb?|lockfile|snap|log|tsbuildinfo|py[co]|class|o|gcda|gcno|profraw|lcov|trx)$/,
  /\/(\.coverage(\.[^/]+)?|(coverage|cover)\.(xml|json|out|txt|html)|lcov\.info|(junit|TEST-)[^/]*\.xml|\.(eslint|stylelint)cache|\.phpunit\.result\.cache)$/,
  /\/(node_modules|__pycache__|__snapshots__|[^/]+\.egg-info|htmlcov|test-results|TestResults|playwright-report)\//,
  /\/\.(\w+_cache|cache|tox|nox|venv|hypothesis|nyc_output|gradle|next|nuxt|turbo|svelte-kit|build|dart_tool|zig-cache)\//,
  // Under a source folder, these are ordinary names.
  /(?<!\/(src|lib|app|internal|pkg|cmd|tests?)(\/.*)?)\/(coverage|reports|dist|build|_build|out|target|obj|zig-out)\//,
)
