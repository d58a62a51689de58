extension_sources = files(
  'extension/array.c',
  'extension/call.c',
  'extension/contractions.c',
  'extension/exchange.c',
  'extension/formula.c',
  'extension/loan.c',
  'extension/module.c',
  'extension/operand.c',
  'extension/operations.c',
  'extension/producer.c',
  'extension/program.c',
  'extension/queue.c',
  'extension/recording.c',
  'extension/regulars.c',
  'extension/storage.c',
  'extension/types.c',
  'extension/views.c',
)
extension_exports = meson.current_source_dir() / 'extension/exports.map'
subdir('polykern')
