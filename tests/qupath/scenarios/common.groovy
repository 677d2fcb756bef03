// Goes before each scenario. `run` starts an installed script as QuPath's editor does.

import java.awt.image.BufferedImage
import qupath.lib.images.servers.ImageServerMetadata
import qupath.lib.images.servers.ImageServers
import qupath.lib.images.servers.RotatedImageServer.Rotation
import qupath.lib.images.servers.TransformedServerBuilder
import qupath.lib.images.servers.openslide.jna.OpenSlideLoader
import qupath.lib.io.PathIO
import qupath.lib.projects.ProjectIO
import qupath.lib.projects.Projects

OpenSlideLoader.tryToLoad()
home = new File(binding.getVariable('qupath.script.file')).parentFile
projectFile = new File(home, 'project/project.qpproj')
projectFile.parentFile.mkdirs()
study = Projects.createProject(projectFile, BufferedImage)
noted = [:]

void note(String key, value) {
    noted[key] = value
    new File(home, 'noted.json').setText(GsonTools.getInstance().toJson(noted), 'UTF-8')
}

def slide(String file, String... args) {
    ImageServers.buildServer(new File(home, "slides/$file").toURI(), '--classname', 'OpenslideServerBuilder', *args)
}

def calibrated(server, double mpp) {
    server.metadata = new ImageServerMetadata.Builder(server.metadata).pixelSizeMicrons(mpp, mpp).build()
    server
}

def add(String name, server, Map metadata = [:]) {
    def entry = study.addImage(server.builder)
    entry.imageName = name
    metadata.each { key, text -> entry.putMetadataValue(key, text) }
    study.syncChanges()
    entry
}

/** Opens the project and the image anew, so that only what was saved is there. */
void open(String name) {
    study = ProjectIO.loadProject(projectFile, BufferedImage)
    setBatchProjectAndImage(study, study.imageList.find { it.imageName == name }.readImageData())
}

void save() { getProjectEntry().saveImageData(getCurrentImageData()) }

def box(x, y, width, height) { ROIs.createRectangleROI(x, y, width, height, ImagePlane.getDefaultPlane()) }

def annotate(roi, String name, String pathClass = null) {
    PathObjects.createAnnotationObject(roi, pathClass ? getPathClass(pathClass) : null).tap { it.name = name; addObject(it) }
}

def named(String name) { getAnnotationObjects().find { it.name == name } }

/** Notes what the script printed, and the objects and results that it left. */
void run(Map options = [:], String step, String script, String... args) {
    def file = new File(home, "scripts/Gastropath/${script}.groovy")
    def output = options.output ?: new StringWriter()
    def failed = false
    def variables = [args: args, out: output, 'qupath.script.file': file.path, 'qupath.script.batchSave': options.save]
    try {
        new GroovyShell(getClass().classLoader, new Binding(variables)).evaluate(file.getText('UTF-8'))
    } catch (IllegalStateException ignored) {
        failed = true
    }
    def objects = getCurrentHierarchy().getAllObjects(false)
    PathIO.exportObjectsAsGeoJSON(new File(home, "${step}.geojson"), objects, PathIO.GeoJsonExportOptions.FEATURE_COLLECTION)
    def results = new File(home, 'project/gastropath').listFiles().findAll { new File(it, 'result.json').file }
    note(step, [
        output: output.toString(), failed: failed, selected: getSelectedObject()?.getID()?.toString(),
        parents: objects.collectEntries { [it.getID().toString(), it.parent.name ?: ''] },
        results: results.collectEntries { [it.name, new File(it, 'result.json').getText('UTF-8')] },
    ])
}

