// The numbers of the method, each with its reason. None may depend on the
// machine. A stored model scores the same whatever they are. Weights are in bits.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace pgk::linkage {

// The rows

// Fewer different ones do not show what chance agreement is like.
constexpr size_t kFewestRows = 30;
// Further copies of a row say nothing new, and would make its values seem common.
constexpr size_t kMostCopiesOfARow = 16;
// Enough for a hundred matches if one row in a hundred has a duplicate.
constexpr size_t kSampledRows = 12000;

// The fields

// The search has lists for no more.
constexpr size_t kMostFields = 16;
constexpr size_t kRowsForAShape = 2000;
// Names and codes are short. Jaro-Winkler suits a word, edits a code, and trigrams several words.
constexpr double kLongestShortValue = 15;
constexpr double kDigitsOfACode = 0.3;
constexpr double kWordsOfAPhrase = 1.9;
constexpr double kLongestName = 20;
constexpr double kWordsOfAName = 3.2;
constexpr double kDigitsOfAName = 0.02;
constexpr double kShareOfDates = 0.8;
// Few tables have kept their dates of entry for so long.
constexpr int kYearsOfBirths = 30;
// For values of a usual size, about one level for each further slip.
inline constexpr std::array kJaroWinklerCuts{0.7, 0.8, 0.88, 0.94, 1.0};
inline constexpr std::array kEditCuts{0.4, 0.55, 0.7, 0.8, 0.87, 1.0};
// Closest where matches and others meet.
inline constexpr std::array kTrigramCuts{0.06, 0.11, 0.16, 0.21, 0.27, 0.34, 0.42, 0.52, 0.66, 1.0};
inline constexpr std::array kExactCuts{1.0};

// Enough to tell a trigram of one row in a thousand from rarer ones.
constexpr double kLettersForTrigrams = 400000;
// The trigrams of one row in a thousand or fewer have the most copies. Each takes time in the
// search. In a short value they are worth few, since a typing error makes rare trigrams too.
constexpr double kMassOfTheRarest = 64;
constexpr double kLongestPhrase = 25;
constexpr double kCopiesInAPhrase = 2;
constexpr double kCopiesInAText = 5;
constexpr double kShareOfStopTrigrams = 0.15;
constexpr double kFewestForAStopTrigram = 30;

// These keep a model small. The first is also the fewest rows whose value it shows, placeholders
// apart.
constexpr size_t kRowsOfACommonValue = 3;
constexpr size_t kMostCommonValues = 4096;

// Under Zipf's law with an offset, as for names, the commonest is not this far ahead of the tenth.
constexpr size_t kRankOfAnOrdinaryValue = 9;
constexpr size_t kTimesTooCommon = 4;
// A suspect is a placeholder if matches agree in it this much less than they would in a real value.
constexpr double kAgreementOfAPlaceholder = 0.25;
constexpr double kMatchesToJudgeAValue = 3;

// Of the nearest pairs: a field in which so few agree is of no use. Serial numbers do by chance.
constexpr double kAgreementOfNoise = 0.03;
constexpr double kAgreementOfAKey = 0.25;
constexpr double kSpreadOfAUselessField = 0.5;

// The pairs

// A small table can afford neighbours enough for its largest clusters.
constexpr size_t kNearPairs = 200000;
constexpr size_t kFewestNeighbours = 30;
constexpr size_t kMostNeighbours = 100;
constexpr size_t kNeighboursForTheNearest = 8;
constexpr size_t kListedRowsRead = 8000;
constexpr size_t kFarPairs = 150000;

// The fit

// In one table, rows this alike are seeds too, or large clusters would be missed.
constexpr double kCosineOfASeed = 0.7;
// A field is coarse if it has fewer than a thousand values, and rules out too many seeds if it
// leaves a fifth.
constexpr double kChanceOfACoarseField = 0.001;
constexpr size_t kTimesTheSeeds = 4;
constexpr size_t kFewestSeedsRuledOut = 10;
// In two tables, a pair is an anchor if it lacks less than this share of what its best rival lacks,
// and differs in fields that have no more than this share of the letters. Without anchors, EM
// drifts off to whatever products of one maker have in common.
constexpr double kUnrivalledBelow = 0.9;
constexpr double kDifferenceOfAnAnchor = 0.2;
// Less likely pairs teach nothing. They are so many that EM would drift towards them.
constexpr double kLeastWeightThatTeaches = -1.5;
constexpr double kLeastWeightThatTeachesTwoTables = -3;
constexpr double kLeastWeightThatCompetes = -12;
// So that a model of two tables is not too sure of rows that it has not seen, and can be searched.
constexpr double kLeastShareWithNoPartner = 0.1;
// As in a prior: a field of a match is mostly equal, else close, or else like any two values.
constexpr double kImaginedMatches = 5;
constexpr double kShareEqual = 0.7;
constexpr double kShareClose = 0.2;
constexpr double kMatchesAtAnyLevel = 0.1;
// Where only one field can be compared, nothing could have told the rows apart.
constexpr double kWeightOfALoneField = -2;
// Matches that EM has missed must not pass for a dependence among the others.
constexpr double kFewestDependentPairs = 5;
constexpr double kDependentShareOfMatches = 0.03;
// Half of all addresses may have only an initial, and typing errors hide more.
constexpr double kShareOfAContainment = 0.25;
constexpr size_t kFewestRounds = 4;
constexpr size_t kMostRounds = 40;
constexpr double kConvergedWithin = 0.001;

// The plain sum

constexpr double kLeastWeightToImitate = -14;
// As in a prior: a scale is expected within about 1 of 1, and a shift within half a bit of 0.
constexpr double kStiffnessOfAScale = 1.5;
constexpr double kStiffnessOfAShift = 4;
// Lower similarities take most of a search's time. They get no credit if that loses no more than
// this share of the matches.
constexpr double kFaintTrigramsBelow = 0.4;
constexpr double kFaintEditsBelow = 0.8;
constexpr double kMatchesLostToThrift = 0.002;
// Finer weights would only be harder to read.
constexpr double kWeightUnit = 0.0625;

// One field alone

constexpr double kWeightOfOneField = 4;
constexpr double kSlipInAWord = 0.96;
constexpr double kSlipInAPhrase = 0.66;
// Long texts lose whole words. Two thirds of each must stay: for less, the search is far slower.
constexpr double kSlipInAText = 0.5;

// Households

constexpr size_t kFewestHouseholds = 10;
// The shares of the matches that must be unlike in the leading field.
constexpr double kHouseholdsByAName = 0.15;
constexpr double kHouseholdsByTheFirstField = 0.5;
constexpr double kHouseholdsByABirth = 0.4;
constexpr double kHouseholdsByAnyWord = 0.65;
// A column for the office or the import also differs in most matches, but agrees only by chance.
constexpr double kTimesChanceOfALead = 4;
// Under Heaps's law, different names grow with the root of the rows.
constexpr double kNamesSquaredPerRow = 9;
constexpr double kMostNamesPerRow = 0.95;
// The others are lodgers, or have kept their own.
constexpr double kShareWithOneSurname = 0.4;
// A follower mostly agrees where the lead does, and seldom in spite of it.
constexpr double kAgreementOfAFollower = 0.7;
constexpr double kMostAgreementInSpite = 0.4;
constexpr double kAgreementOfACodeInSpite = 0.06;
// An initial or a month of birth is equal too often by chance to identify anyone.
constexpr double kChanceOfAFollower = 0.03;
// The sex, in which households agree half the time, is just enough.
constexpr double kGapThatShowsTwins = 0.4;
// The most for a pair that agrees in no field that identifies.
constexpr double kWeightOfTheUnidentified = -4;

// The clusters

// The mean probability. Rows of one thing often share too few fields to match each other.
constexpr double kMergeAbove = 0.25;
// A table may have half a crowd of matches for each row, and these besides. Past that, crowds are
// taken as copies of one of their rows, so that the work stays linear.
constexpr size_t kPairsForAnyTable = 200000;
constexpr size_t kCrowd = 64;
constexpr size_t kFirstScouts = 8;
constexpr uint32_t kChoiceAmongEquals = 4;
constexpr size_t kSparePairs = 16384;

}  // namespace pgk::linkage
