// A saved project: a case of two slides, and images that cannot be analysed.

add('jar', slide('first.tif'), [case: '24/1', site: 'antrum', age: '70'])
add('jar', slide('second.tif'), [case: '24/1', site: 'corpus'])
add('cut off', slide('first.tif'), [case: '24_1'])
add('sound', slide('first.tif'), [case: '24_1'])
add('sheared', new TransformedServerBuilder(slide('first.tif')).transform(java.awt.geom.AffineTransform.getShearInstance(0.1, 0)).build())
add('garbled', slide('first.tif'))
add('crashing', slide('crashing.tif'))
add('last', slide('first.tif'))
add('renumbered', slide('first.tif'), [case: '26'])
['jar', 'cut off', 'garbled'].each { name ->
    open(name)
    annotate(box(80, 60, 1300, 900), 'Mine').description = 'Ask a colleague'
    addObject(PathObjects.createCellObject(box(100, 100, 20, 20), box(105, 105, 8, 8), getPathClass('Theirs'), null))
    save()
}
open('renumbered')
annotate(box(80, 60, 1300, 900), 'A1').metadata.putAll(['gastropath.case': '25', 'gastropath.atrophy': '2'])
save()
note('images', study.size())
