#pragma once

#include <set>

#include "model/blueprint.h"
#include "spec/user_templates.h"

namespace corq::spec {

/// Checks the values that the stage and the rows give the template's parameters, fills in defaults,
/// and moves secrets out of the stage's sweep. Parameters of the rows may be meant for other
/// stages, unless this one `is_alone`. Those `found_in_rows` for an earlier stage are not checked
/// there again.
void bind_template(const UserTemplate& source, const Sweep& rows, bool is_alone, Stage& stage,
                   std::set<const Parameter*>& found_in_rows);

/// Once every stage has taken its secrets.
void drop_secrets(Sweep& rows, const std::vector<Stage>& stages);

}  // namespace corq::spec
