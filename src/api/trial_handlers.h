#pragma once

#include "api/call.h"

namespace corq::api {

// trial_routes.cpp
net::Response list_trials(const Call& call);
net::Response get_trial_points(const Call& call);

// stage_route.cpp
net::Response list_stages(const Call& call);

// curve_routes.cpp
net::Response get_job_curves(const Call& call);
net::Response get_experiment_curves(const Call& call);

}  // namespace corq::api
