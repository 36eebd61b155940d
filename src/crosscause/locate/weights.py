"""How much each kind of evidence counts for a function, and for a line in it.

`python benchmarks/locate.py fit` prints the first two tables.
"""

WEIGHTS = {
    "prose_words": 1.1,
    "text_words": 0.9,
    "title_in_file": 1.4,
    "title_in_method": 0.7,
    "title_in_path": 0.8,
    "text_in_file": 1.0,
    "text_in_method": 0.3,
    "text_in_path": 0.7,
    "stack_frame": 0.7,
    "innermost_frame": 0.8,
    "innermost_file": 1.1,
    "place_named": 1.4,
    "file_named": 1.0,
    "named": 0.7,
    "named_with_owner": 0.6,
    "prints": 0.9,
    "quoted": 1.2,
    "length": 0.9,
    "outside_functions": -1.4,
    "peripheral": -1.0,
    "raises": 1.0,
    "writes": 1.0,
    "called_at_failure": 1.3,
    "callee": 1.2,
    "title_covered": 1.4,
    "title_names_file": 0.7,
    "uses_title_name": -1.0,
    "telling_words": 0.8,
    "best_in_file": 1.0,
    "throws": -1.2,
    "tiny": -0.9,
    "namesakes": 1.1,
    "phrases": 1.0,
    "branches": 1.5,
    "share_of_strings": -1.1,
    "constructor": -1.0,
}
LINE_WEIGHTS = {
    "near_words": 2.0,
    "in_matching_arm": 0.2,
    "in_matching_branch": 1.4,
    "under_matching_comment": 1.0,
    "assignment": 0.7,
    "logging": -0.7,
    "at_quoted": 1.8,
    "at_stack_frame": 2.1,
    "at_prints": 2.3,
    "at_place_named": 1.2,
    "at_innermost_frame": 1.4,
}

# The mined bugs have no history, and few error constants, so the rest were set by judgement.
JUDGED = {"changed": 7.0, "at_changed": 5.0, "at_raises": 3.0, "at_writes": 2.0}
