"""The model's priors, in working values: 1 is the judges' usual spread on one document."""

# Standard deviations between judges. Each is learnt, and its prior counts as `JUDGES` judges.
LENIENCY_SD, SLOPE_SD, LOG_BIAS_SD = 0.5, 0.2, 0.7
JUDGES = 2.0
# A few documents cannot tell a judge's slope from an error that grows with the rating.
MOST_SLOPE_SD = 0.3
# The same between systems.
SYSTEM_SD = 1.0
# No judge is weighed as if their error variance were below this share of the typical judge's.
# benchmarks/rating_accuracy.py chooses it, and MOST_SLOPE_SD.
LEAST_ERROR = 0.25
# An answer this many standard deviations out is as likely wild as not: its judge's, or the usual
# spread if that is more.
WILD = 3.5
# A judge this many typical departures from the others counts less in setting the panel's scale.
FAR = 2.0
# The least and most degrees of freedom of the documents' own error variances.
DOCUMENT_DF = (3.0, 30.0)
# With fewer documents, their ratings have a flat prior and every slope is 1.
FEWEST_DOCUMENTS = 6
