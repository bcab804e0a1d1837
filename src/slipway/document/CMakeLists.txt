slipway_layer(document USES base PUBLIC Boost::json PRIVATE PkgConfig::yaml
  EXPORTS edit/yaml_editor.hpp fields.hpp limits.hpp read/document.hpp scalars.hpp source.hpp write/unified_diff.hpp
          write/yaml_writer.hpp)
