#pragma once

#include <random>
#include <string>
#include <string_view>

#include "slipway/base/text/text.hpp"
#include "slipway/gotemplate/functions.hpp"

namespace slipway::test {

/// Makes templates, most of which run. One seed always gives the same.
class TemplateGenerator {
 public:
  explicit TemplateGenerator(std::uint64_t seed) : random_{seed} {}

  std::string call(const std::string& name) {
    const auto parameters = gotemplate::find_function(name, false).parameters;
    auto text = "{{ $r := " + name;
    for (std::size_t at = 0; at < parameters.size() && parameters[at] != '*'; ++at) {
      for (auto count = parameters.substr(at + 1) == "*" ? below(3) : 1; count > 0; --count) {
        text += " " + argument(below(25) == 0 ? 'a' : parameters[at]);
      }
    }
    return text + " }}{{ typeOf $r }} {{ $r }} {{ toJson $r }}";
  }

  std::string formatting() {
    return fill({"{{ printf \"<%", pick(";;;+;-;#; ;0;+0;#0;- ;[1];[2]"), pick(";;;1;7;12;*"),
                 pick(";;;.;.0;.2;.9"), pick("v;v;d;s;q;x;X;f;e;g;G;t;c;U;b;o;O;T;z;%"), ">\" ",
                 argument('a'), pick(";;;; 3"), " }}"});
  }

  std::string version_check() {
    const std::string_view signs = ";=;!=;>;<;>=;<=;~;^;~> ";
    const std::string_view bounds = "*;0;1;1.x;0.0;0.2;1.2;1.2.x;0.0.0;0.0.3;1.2.3;v1.2.3-0;1.2-a";
    return fill({"{{ semverCompare `", pick(signs), pick(bounds), pick(";;; <2;, >1; || 0.x"), "` `",
                 pick("0;0.0.3;0.2.5;1.2.0;1.2.3;1.3;2;1.2.3-a;1.2.3-1;1.2.4-b.2;x"), "` }}"});
  }

  /// Actions in any order, so that some do not parse.
  std::string structure(int depth = 0) {
    std::string text = depth == 0 ? "{{ $x := 1 }}" : "";
    for (auto count = 1 + below(3); count > 0; --count) {
      if (depth < 3 && below(2) == 0) {
        text += fill(
            {action(pick("if ;with ;if $y := ;with $x = ;range ;range $x := ;range $y, $x := ;block `b` ")),
             structure(depth + 1)});
        if (below(2) == 0) {
          text += fill(
              {below(4) == 0 ? action(pick("else if ;else with ")) : "{{ else }}", structure(depth + 1)});
        }
        text += pick("{{ end }};{{- end -}} ");
      } else {
        text += below(12) == 0 ? pick("{{ break }};{{ continue }};{{ $y }};{{/* c */}};{{ end }}")
                               : action(pick(";;;$x = ;$x := "));
      }
      text += pick("; a ;\n;b");
    }
    return text;
  }

  std::string token_soup() {
    std::string text = "{{";
    for (auto count = 1 + below(5); count > 0; --count) {
      text += pick(" ; ; ;|;(;);.Data;.map;$;print;1;-;`a`;nil;:=;,;}}{{;.5;'a';true;/*;*/;\n");
    }
    return text + "}}";
  }

 private:
  std::size_t below(std::size_t count) { return random_() % count; }

  /// One of those between semicolons.
  std::string pick(std::string_view choices) {
    const auto all = split(choices, ';');
    return std::string{all[below(all.size())]};
  }

  /// Braces, unlike `+`, fix the order in which the pieces are drawn.
  static std::string fill(std::initializer_list<std::string> pieces) { return join(pieces, ""); }

  std::string action(const std::string& start) {
    return fill({pick("{{;{{ ;{{- "), start,
                 pick(".;$x;2;0;list 1 2;list;$.Data.map;$.Data.list;$.Data.absent;or 0 $x;until 3 | rest"),
                 pick("}}; }}; -}}")});
  }

  std::string argument(char parameter) {
    switch (parameter) {
      case 's':
        return pick(
            R"("";"a";"b";"a b";",";"a,b,,c";"Hello big World";" x\ty\n";"fooBar_baz-2Go";"12";"-1.50";"/a/../b.c/";"a*";"(.)b";"$1";"<é&\"'>";.ClusterPath)");
      case 'i': return pick("0;1;2;3;5;8;-1;-4;2.0");
      case 'f': return pick("0.5;0.1;-2.75;1e6;123456.789;1e-7;0.0;3.0");
      case 'b': return pick("true;false");
      case 'l':
        return pick(
            "(list);(list 1 2 1);.Data.list;(until 3);(splitList `,` `b,a,`);(list nil (list 1) 0.5)");
      case 'd':
        return pick(
            "(dict);(deepCopy .Data.map);(dict `a` 0 `b` (dict `c` 1));(dict `a` nil `b` (dict `c` `` `d` "
            "2));(dict `a` "
            "(list 1) `b` 1)");
      case 't': return "(toDate `2006-01-02` `2021-03-04`)";
      default: return below(8) == 0 ? pick("nil;.Data.absent;(add 1 64)") : argument("ssiifbld"[below(8)]);
    }
  }

  std::mt19937_64 random_;
};

}  // namespace slipway::test
