#pragma once

#include <vector>

#include "monitor/usage/accountant.h"
#include "net/message.h"

/// Reports as files to download, with the bytes of `corq usage --csv`.
namespace corq::api {

net::Response usage_csv(monitor::Accountant& accountant, Grouping by,
                        const store::SpanFilter& filter, Time now);

net::Response series_csv(const std::vector<UsageBin>& bins);

}  // namespace corq::api
