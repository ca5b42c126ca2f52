#pragma once

#include "api/call.h"

/// The query parameters that the lists of jobs and of experiments share.
namespace corq::api {

JobFilter filter_from(const spec::Value& query);
store::Page page_from(const spec::Value& query);
void link_next_page(net::Response& response, const net::Request& request, std::int64_t last);

/// `offset`, for a list that is paged by position.
std::size_t offset_from(const spec::Value& query);

/// Says how many entries there are on all pages.
void tell_total(net::Response& response, std::size_t total);

}  // namespace corq::api
