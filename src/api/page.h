#pragma once

#include "api/site.h"
#include "net/message.h"

namespace corq::api {

/// Whether it is for the dashboard's files, which hold no data and so need no caller.
bool asks_for_page(const net::Request& request);

net::Response serve_page(const Site& site, const net::Request& request);

/// Tells browsers what an answer may do. Any but the page is data, which may be a job's own HTML,
/// so it is never run, embedded or stored.
void add_browser_rules(net::Response& response);

}  // namespace corq::api
