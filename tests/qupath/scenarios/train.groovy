// Three cases with a few nuclei marked. The last one's marks are not saved.

['first', 'second', 'third'].eachWithIndex { name, n -> add(name, slide("${name}.tif"), [case: "B-${n}".toString()]) }
['first', 'second', 'third'].each { name ->
    open(name)
    [Lymphocyte: 400, 'Other nucleus': 450].each { kind, y ->
        double[] xs = (1..8).collect { 400 + 30 * it }, ys = [y] * 8
        annotate(ROIs.createPointsROI(xs, ys, ImagePlane.getDefaultPlane()), null, kind)
    }
    if (name != 'third')
        save()
}
run('no labels', 'Train', 'task=lesions')
run('trained', 'Train', 'task=til', 'steps=2', 'hold_out=B-2', 'out=ours')
