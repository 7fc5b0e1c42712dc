#include "proof/supports.hpp"

#include <set>

namespace torchrepro {
namespace {

class SupportFinder {
 public:
  SupportFinder(Supports level, ChangeIndex& index) : level_(level), index_(&index) {}

  Changes complete(const Changes& changes) {
    for (const SourceChange* change : changes) add(change);
    // A removed module may import dozens of others. So many supports no longer make a revert.
    constexpr size_t kMostSupports = 80;
    for (size_t i = 0; i < found_.size() && found_.size() < (2 * changes.size()) + kMostSupports;
         ++i)
      add_needs_of(*found_[i]);
    return found_;
  }

 private:
  void add(const SourceChange* change) {
    if (change != nullptr && seen_.insert(change).second) found_.push_back(change);
  }

  void add_needs_of(const SourceChange& change) {
    const bool is_early = level_ == Supports::kEarly;
    for (const std::string& name : is_early ? change.early_globals : change.globals)
      add(change.comparison->binder_of(name));
    if (!is_early || change.kind != SourceChange::Kind::kFunction) {
      for (const TorchImport& import : change.imports) add_imported(import);
    }
    if (level_ != Supports::kAttributes) return;
    for (const std::string& name : change.attributes) add_attribute(name, change);
  }

  void add_module(const std::string& module) {
    const std::string file = index_->good_file_of(module);
    if (file.empty() || index_->bad_has_module(module)) return;
    add_module(module.substr(0, module.rfind('.')));
    add(index_->whole_file(file));
  }

  void add_imported(const TorchImport& import) {
    add_module(import.module);
    if (import.name.empty()) return;
    add_module(import.module + "." + import.name);
    if (!index_->bad_has_module(import.module)) return;
    const std::string file = index_->good_file_of(import.module);
    if (index_->sources().bad_text(file) == nullptr) return;
    const FileComparison* comparison = index_->comparison_of(file);
    if (comparison != nullptr && !comparison->bound.contains(import.name))
      add(comparison->binder_of(import.name));
  }

  // The object that has the attribute is unknown, so this goes by the name and by what ran.
  void add_attribute(const std::string& name, const SourceChange& user) {
    using Kind = SourceChange::Kind;
    if (name.starts_with("__")) return;
    for (const SourceChange* change : index_->only_in_good(name)) {
      const bool is_near = change->file() == user.file() && change->scope == user.scope;
      const bool is_setting =
          change->kind == Kind::kConstant && name.find('_') != std::string::npos;
      if (change->kind == Kind::kFunction ? is_near || index_->depth_of(*change) > 0 : is_setting)
        add(change);
    }
  }

  Supports level_;
  ChangeIndex* index_;
  Changes found_;
  std::set<const SourceChange*> seen_;
};

}  // namespace

Changes with_supports(const Changes& changes, Supports level, ChangeIndex& index) {
  return SupportFinder(level, index).complete(changes);
}

}  // namespace torchrepro
