"""The released URL values of menu options. Saved links contain them: never change one.

They resemble labels because early releases wrote labels into URLs. A new option needs no entry:
its URL value is its key.
"""

DATA = {
    "figure-1": "Rare clusters (Figure 1)",
    "both-phases": "Both phases pay",
    "outliers": "Outliers mislead discovery",
    "moons": "Moons",
    "rings": "Rings",
    "checkerboard": "Checkerboard",
    "blobs": "Two blobs",
    "far-cluster": "A far cluster",
    "decoys": "Decoys, where hints hurt",
    "iris": "Iris",
    "wine": "Wine",
    "breast-cancer": "Breast cancer",
    "digits": "Digits",
    "yeast": "Yeast (download)",
    "usps": "USPS (download)",
    "own": "Your data",
}
STRATEGIES = {
    "dtrust": "D-TRUST",
    "dtrust-plus": "D-TRUST+",
    "alhs": "ALHS",
    "margin": "Margin",
    "entropy": "Entropy",
    "random": "Random",
    "quire": "QUIRE",
    "graph-density": "Graph density",
    "mc-ch": "MC-CH",
    "max-herding": "MaxHerding",
    "herded-margin": "Herded margin",
}
SCENE_CLASSES = "ABCDEF"  # by class code, in "Class A"; not the displayed names
KERNELS = {"rbf": "RBF", "linear": "Linear"}
SPACES = {"full": "All features", "plane": "In a plane"}
BACKGROUNDS = {
    "score": "Each strategy's score",
    "class": "Predicted class",
    "bound": "Label-free lower bound",
    "decision": "Decision value y(x)",
}
ALL_PROBLEMS, FIRST_PROBLEMS = {"each": "Each (Figure 5)"}, {"each": "The first 6"}
SIGNS = {1: "+1", -1: "−1"}
PHASES = {"both": "Both", "discover": "Discovery only", "rank": "Ranking only"}
CHARTS = {
    "rivals": "Accuracy",
    "phases": "By phases",
    "duals": "Score and dual",
    "weights": "λ and γ",
}
LAYERS = {
    "discover": "Discovery score F̂_disc",
    "rank": "Ranking score F_rank",
    "active": "Active score",
    "evidence": "Strongest evidence F_disc",
    "pair": "Class gap UN_pair",
    "entropy": "Entropy UN_all",
    "class": "Predicted class",
    "D": "One class's evidence D_m",
    "y": "One class's decision value y_m",
}
SUPPORT_VECTORS = {"largest": "Largest dual in any class's problem", "none": "Hidden"}
SCORERS = {"svm": "SVM", "logistic": "Logistic regression", "knn": "k-nearest neighbours"}
SWEPT_PARAMETERS = {
    "nothing": "Nothing: draw curves",
    "eta": "η · when to start ranking",
    "lambda": "λ · weight of the class gap, at first",
    "gamma": "γ · weight of entropy, at first",
    "c_hint": "Cₕ · pull of the hints",
    "C": "C · cost of a margin error",
    "length_scale": "l · length scale",
}
