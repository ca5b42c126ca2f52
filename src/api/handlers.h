#pragma once

#include "api/call.h"

/// One function for each route. openapi.json describes them.
namespace corq::api {

// server_routes.cpp
net::Response get_health(const Call& call);
net::Response get_openapi(const Call& call);
net::Response get_server(const Call& call);
net::Response stop_server(const Call& call);

// node_routes.cpp
net::Response list_nodes(const Call& call);
net::Response get_node(const Call& call);
net::Response get_cluster(const Call& call);
net::Response drain_node(const Call& call);
net::Response resume_node(const Call& call);

// team_routes.cpp
net::Response list_teams(const Call& call);
net::Response set_team(const Call& call);
net::Response remove_team(const Call& call);

// workspace_routes.cpp
net::Response list_workspaces(const Call& call);
net::Response set_workspace(const Call& call);
net::Response remove_workspace(const Call& call);

// user_routes.cpp
net::Response get_caller(const Call& call);
net::Response list_users(const Call& call);
net::Response set_user(const Call& call);

// token_routes.cpp
net::Response create_token(const Call& call);
net::Response list_tokens(const Call& call);
net::Response revoke_token(const Call& call);

// session_routes.cpp
net::Response create_sign_in_link(const Call& call);
net::Response sign_in(const Call& call);
net::Response sign_out(const Call& call);

// change_feed_route.cpp
net::Response watch_changes(const Call& call);

// submit_route.cpp
net::Response submit_job(const Call& call);
net::Response submit_experiment(const Call& call);
/// Takes options and files as a person wrote them, be they a job's or an experiment's.
net::Response submit_written(const Call& call);

// originals.cpp
net::Response get_job_submission(const Call& call);

// read_routes.cpp
net::Response list_jobs(const Call& call);
net::Response get_job(const Call& call);
net::Response explain_job(const Call& call);
net::Response watch_job(const Call& call);

// job_table_routes.cpp
net::Response count_jobs(const Call& call);
net::Response list_job_ids(const Call& call);
net::Response list_job_lines(const Call& call);

// timeline/route.cpp
net::Response get_timeline(const Call& call);

// log_route.cpp
net::Response get_logs(const Call& call);
net::Response search_logs(const Call& call);

// tunnel_routes.cpp
net::Response exec_in_job(const Call& call);
net::Response attach_to_job(const Call& call);
net::Response forward_to_job(const Call& call);
net::Response get_secret(const Call& call);

// change_routes.cpp
net::Response approve_job(const Call& call);
net::Response cancel_job(const Call& call);
net::Response pause_job(const Call& call);
net::Response resume_job(const Call& call);
net::Response requeue_job(const Call& call);
net::Response retry_job(const Call& call);
net::Response update_job(const Call& call);

// bulk_routes.cpp
net::Response cancel_jobs(const Call& call);
net::Response pause_jobs(const Call& call);
net::Response resume_jobs(const Call& call);
net::Response retry_jobs(const Call& call);
net::Response approve_jobs(const Call& call);
net::Response prioritise_jobs(const Call& call);

// experiment_routes.cpp
net::Response list_experiments(const Call& call);
net::Response get_experiment(const Call& call);
net::Response watch_experiment(const Call& call);
net::Response update_experiment(const Call& call);
net::Response cancel_experiment(const Call& call);
net::Response pause_experiment(const Call& call);
net::Response resume_experiment(const Call& call);
net::Response retry_experiment(const Call& call);
net::Response approve_experiment(const Call& call);
net::Response get_pool(const Call& call);

// trial_routes.cpp
net::Response list_trials(const Call& call);
net::Response get_trial_points(const Call& call);

// stage_route.cpp
net::Response list_stages(const Call& call);

// curve_routes.cpp
net::Response get_job_curves(const Call& call);
net::Response get_experiment_curves(const Call& call);

// template_routes.cpp
net::Response list_templates(const Call& call);
net::Response get_template(const Call& call);
net::Response add_template(const Call& call);
net::Response set_template(const Call& call);

// jqueuer_routes.cpp
net::Response jqueuer_add(const Call& call);
net::Response jqueuer_delete(const Call& call);
net::Response jqueuer_inform(const Call& call);
net::Response jqueuer_post_result(const Call& call);
net::Response jqueuer_get_result(const Call& call);

// stats_routes.cpp
net::Response get_job_stats(const Call& call);
net::Response get_job_history(const Call& call);
net::Response get_node_history(const Call& call);
net::Response get_experiment_stats(const Call& call);
net::Response get_top(const Call& call);

// agent_routes.cpp
net::Response register_agent(const Call& call);
net::Response post_surveys(const Call& call);

// usage_routes.cpp
net::Response get_usage(const Call& call);
net::Response get_usage_series(const Call& call);

// event_routes.cpp
net::Response list_events(const Call& call);
net::Response list_audit(const Call& call);

// notification_routes.cpp
net::Response list_outbox(const Call& call);
net::Response send_test_notification(const Call& call);

// metrics_route.cpp
net::Response get_metrics(const Call& call);

}  // namespace corq::api
