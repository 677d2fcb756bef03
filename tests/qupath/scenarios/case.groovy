// A case of two slides, from set-up to an amended report.

add('jar 1', slide('first.tif'))
add('jar 2', slide('second.tif'), [Case: 'b-24', Site: 'corpus'])
open('jar 1')
run('set-up', '1_Set_up', 'case=B-24', 'age=71', 'name.1=A1', save: true)
note('classes', ProjectIO.loadProject(projectFile, BufferedImage).pathClasses.collectEntries { [it.toString(), it.color] })

mine = annotate(ROIs.createEllipseROI(300.123, 300.456, 80, 60, ImagePlane.getDefaultPlane()), 'Mine "$x" é', 'Note')
mine.description = 'Ask a colleague'
run('analysed', '2_Analyse', 'only=metaplasia')
run('slide left out', '4_Report')
save()

open('jar 2')
annotate(box(80, 60, 650, 900), 'left')
annotate(box(730, 60, 650, 900), 'right')
selectObjects(named('left'))
run('selected', '2_Analyse', 'only=metaplasia', "model=${new File(home, 'model')}")
getCurrentHierarchy().removeObject(named('right'), false)
save()

open('jar 1')
glands = getDetectionObjects().findAll { it.pathClass.toString().startsWith('Gland') }.sort { -it.getROI().getArea() }
glands.each { it.measurements.put('Doubt', 0d) }
glands[0].measurements.put('Doubt', 0.9d)
glands[1].measurements.put('Doubt', 0.5d)
suspect = PathObjects.createDetectionObject(box(100, 900, 30, 30), getPathClass('Suspected: Dysplasia'))
suspect.measurements.putAll(['Model call': 1d, Probability: 0.9d])
addObject(suspect)
note('ids', [suspect: suspect, first: glands[0], second: glands[1], deleted: glands[2]].collectEntries { k, v -> [k, v.getID().toString()] })
run('next', '3_Review')
run('ungraded', '3_Review', 'decision=accept')
run('graded', '3_Review', 'decision=GINL')
run('accepted', '3_Review', 'decision=accept')

getCurrentHierarchy().removeObject(glands[2], false)
glands.drop(3).each { it.pathClass = getPathClass('Gland: IM') }
glands.take(2).each { it.pathClass = getPathClass('Gland: IM') }
resetSelection()
run('refused', '4_Report', 'sign=Reviewer', 'patient_id=0042', 'A1.atrophy=2', 'A1.comment=<b>"${1}", é</b>')
run('signed', '4_Report', 'sign=Reviewer', 'A1.atrophy=3', 'Corpus.diagnosis=chronic gastritis', 'Corpus.h_pylori=absent', save: true)

open('jar 2')
run('reopened', '4_Report')
open('jar 1')
getCurrentHierarchy().clearAll()
importObjectsFromFile(new File(home, 'project/gastropath/B-24/objects-1-jar_1.geojson').path)
run('imported', '4_Report')

open('jar 1')
events = 0
getCurrentHierarchy().addListener { events++ }
run('re-run', '2_Analyse', 'only=metaplasia')
note('events', events)
note('mine', getAnnotationObjects().findAll { it.description }.collect { [it.description, it.getROI().roiName, it.getROI().boundsX] })
run('no reason', '4_Report', 'A1.score_override=1')
run('unexplained amendment', '4_Report', 'A1.score_override=1', 'A1.override_reason=Crushed', 'sign=Reviewer')
run('amended', '4_Report', 'sign=Reviewer', 'reason=Second look', 'patient_id=')

run('number unexplained', '1_Set_up', 'case=B-42')
run('number respelt', '1_Set_up', 'case=b-24')
run('number corrected', '1_Set_up', 'case=B-42', 'keep=all')
getProjectEntry().putMetadataValue('case', 'B-43')
run('number edited', '4_Report')
run('copied', '1_Set_up', 'keep=nothing')

/** Acts when the script prints its first stage. */
def atFirstStage(Closure action) {
    def pending = [action]
    def printed = new StringWriter() {
        void write(String text, int offset, int length) {
            super.write(text, offset, length)
            if (pending && text.contains('Finding'))
                pending.pop().call()
        }
    }
    new PrintWriter(printed) { String toString() { printed.toString() } }
}

open('jar 2')
getCurrentHierarchy().removeObjects(getDetectionObjects(), false)
running = []
run('cancelled', '2_Analyse', output: atFirstStage {
    running = ProcessHandle.current().descendants().toList()
    Thread.currentThread().interrupt()
})
note('python', [before: running.size(), after: running.count { it.alive }])
run('redrawn meanwhile', '2_Analyse', 'only=glands', output: atFirstStage { named('left').setROI(box(80, 60, 600, 900)) })
run('renamed meanwhile', '2_Analyse', 'only=glands', output: atFirstStage { named('left').name = 'renamed' })
run('bad model', '2_Analyse', "model=${new File(home, 'nowhere')}")
run('bad argument', '1_Set_up', 'agee=7')

data = new File(study.imageList[0].entryPath.toFile(), 'data.qpdata')
whole = data.bytes
data.bytes = Arrays.copyOf(whole, whole.length.intdiv(2))
run('cut off', '4_Report')
data.bytes = whole

run('doctor', 'Check_installation')
settings = new File(home, 'scripts/Gastropath/gastropath.installation')
recorded = settings.bytes
settings.text = '{"python": "gone"}'
run('no python', '4_Report')
settings.bytes = recorded
