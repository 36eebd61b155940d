"""How much each kind of evidence counts for a function, and for a line in it.

`python benchmarks/locate.py fit` prints the first two tables.
"""

WEIGHTS = {
    "prose_words": 1.1,
    "text_words": 1.2,
    "title_in_file": 1.0,
    "title_in_method": 0.7,
    "title_in_path": 1.0,
    "prose_in_file": 1.0,
    "stack_frame": 0.6,
    "innermost_frame": 0.8,
    "innermost_file": 1.0,
    "place_named": 1.3,
    "file_named": 0.9,
    "named": 0.9,
    "named_with_owner": 0.7,
    "prints": 0.8,
    "quoted": 1.2,
    "length": 1.0,
    "outside_functions": -1.3,
    "peripheral": -1.0,
    "raises": 0.9,
    "writes": 0.9,
    "called_at_failure": 1.3,
    "callee": 0.9,
    "title_covered": 1.3,
    "title_names_file": 0.7,
    "uses_title_name": -1.0,
    "file_called": 1.1,
    "best_in_file": 1.3,
    "throws": -1.3,
    "tiny": -0.9,
    "namesakes": 1.2,
    "phrases": 1.2,
    "branches": 1.5,
    "share_of_strings": -1.0,
    "constructor": -1.1,
}
LINE_WEIGHTS = {
    "near_words": 2.1,
    "in_matching_arm": 0.1,
    "in_matching_branch": 1.5,
    "under_matching_comment": 1.0,
    "assignment": 0.7,
    "logging": -0.8,
    "at_quoted": 1.8,
    "at_stack_frame": 2.1,
    "at_prints": 2.2,
    "at_place_named": 1.2,
    "at_innermost_frame": 1.4,
}

# The mined bugs have no history, and few error constants, so the rest were set by judgement.
JUDGED = {"changed": 7.0, "at_changed": 5.0, "at_raises": 3.0, "at_writes": 2.0}
