// Gastropath: press Run to analyse the selected biopsies, or all of them if none is selected.

// To run fewer steps or your own models: ['only=glands,metaplasia', 'model=C:/models/glands']
def options = []

def common = new File(new File(binding.getVariable('qupath.script.file')).parentFile, 'Bridge.gvy')
new GroovyClassLoader(getClass().classLoader).parseClass(common.getText('UTF-8')).start(this) {
    it.converse('analyse', options: options)
}
