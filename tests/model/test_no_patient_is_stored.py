import numpy as np
import safetensors.numpy
from scipy.spatial.distance import cdist


def forms_of_patients(model, cohort):
    """Yield the patients' rows at every step from their files to a classifier's inputs."""
    embedder, analysed = model.embedder, cohort.analysed
    for name, profile in model.assigner.profiles.items():
        yield cohort.layers[name].values
        yield analysed[name]
        yield analysed[name][list(profile.features)]
        yield profile.factors.scores(analysed[name][list(profile.features)].to_numpy())
    for name, transform in embedder.transforms.items():
        yield analysed[name][list(transform.features)]
        yield transform.apply(analysed[name])
    for route in model.assigner.routes:
        alone = [(name,) for name in route.layers if route.any_subset]
        for layers in (route.layers, *alone):
            patients = cohort.select(list(layers)).complete_patients
            unscaled = route.read({name: analysed[name].loc[patients] for name in layers}, embedder)
            yield unscaled
            yield route.inputs(unscaled, route.presence(layers, len(patients)))


def test_no_array_of_a_saved_model_holds_a_patients_row(fit, training, tmp_path):
    fit.model.save(tmp_path)
    arrays = safetensors.numpy.load_file(tmp_path / "arrays.safetensors").values()
    tables = [np.atleast_2d(side) for array in arrays for side in (array, array.T) if array.size]

    compared = 0
    for rows in map(np.asarray, forms_of_patients(fit.model, training)):
        # A row that several patients share, such as one without mutations, is no one's own.
        rows, counts = np.unique(np.nan_to_num(rows), axis=0, return_counts=True)
        rows = rows[counts == 1]
        for table in (t for t in tables if t.shape[1] == rows.shape[1] > 2 and len(rows)):
            compared += 1
            assert cdist(rows, np.nan_to_num(table), "chebyshev").min() > 1e-4
    assert compared > 20
