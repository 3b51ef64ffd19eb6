{{ cmsql.choose(ref('synthetic_claims'), 'is_fraud', 'score', by=['region'], maximize='precision', subject_to='sensitivity >= 0.85') }}
